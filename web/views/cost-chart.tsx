import { dollars } from '../parts/basics.tsx';

const SIZE = { width: 1000, height: 100 };

interface CostChartProps {
  spending: { time: string; usd: number }[];
  from: number;
  to: number;
}

/** What all agents have cost since `from`, minute by minute. */
export function CostChart({ spending, from, to }: CostChartProps) {
  const total = spending.reduce((sum, { usd }) => sum + usd, 0);
  const xOf = (time: number) => (SIZE.width * (Math.min(Math.max(time, from), to) - from)) / (to - from);
  let spent = 0;
  const points = spending.flatMap(({ time, usd }) => {
    const point = (at: number) => `L${xOf(at)} ${SIZE.height * (1 - spent / total)}`;
    const start = point(Date.parse(time));
    spent += usd;
    return [start, point(Date.parse(time) + 60_000)];
  });
  const line = `M0 ${SIZE.height}${points.join('')}H${SIZE.width}`;
  return (
    <section class="card padded stack" aria-label="Cost over time">
      <header class="title">
        <h2 class="grow">Cost over time</h2>
        <span>
          <strong>{dollars(total)}</strong> <span class="quiet">in this period, as Claude Code estimates it</span>
        </span>
      </header>
      <svg
        class="chart"
        viewBox={`0 0 ${SIZE.width} ${SIZE.height}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`The cost rises to ${dollars(total)}`}
      >
        <path class="area" d={`${line}V${SIZE.height}Z`} />
        <path d={line} />
      </svg>
      <Axis from={from} to={to} />
    </section>
  );
}

export function Axis({ from, to }: { from: number; to: number }) {
  const format =
    to - from > 86_400_000 ? ({ weekday: 'short', hour: 'numeric' } as const) : ({ timeStyle: 'short' } as const);
  return (
    <small class="axis">
      {[from, (from + to) / 2].map((time) => (
        <span>{new Date(time).toLocaleString([], format)}</span>
      ))}
      <span>Now</span>
    </small>
  );
}
