import { useState } from 'preact/hooks';
import { toneOf } from '../../src/core/agent/status.ts';
import { briefDuration } from '../../src/core/text.ts';
import type { ResultOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { useLoaded, useTicks } from '../lib/hooks.ts';
import { agentLink } from '../lib/route.ts';
import { dollars, Empty, Pending, State } from '../parts/basics.tsx';
import { Axis, CostChart } from './cost-chart.tsx';

type History = ResultOf<'read_timeline'>;

const REFRESH_MS = 2000;
const PERIODS = { 'Last 15 minutes': 15, 'Last hour': 60, 'Last 8 hours': 480, 'Last day': 1440, 'Last week': 10_080 };
const LEGEND = {
  working: 'working',
  'waiting, or in review': 'waiting',
  idle: 'idle',
  failed: 'failed',
  stopped: 'off',
};

function Lane({ agent, from, to }: { agent: History['agents'][number]; from: number; to: number }) {
  const spans = agent.spans.map(({ state, since }, index) => {
    const start = Math.max(Date.parse(since), from);
    const next = agent.spans[index + 1];
    return { state, start, length: (next ? Date.parse(next.since) : to) - start };
  });
  const total = (tone: string) =>
    briefDuration(
      Object.entries(agent.totals).reduce((sum, [state, ms]) => sum + (toneOf(state) === tone ? ms : 0), 0),
    );
  const share = (length: number) => `${(100 * length) / (to - from)}%`;
  return (
    <tr>
      <th scope="row">
        {agent.is_deleted ? agent.agent_name : <a href={agentLink(agent.agent_name)}>{agent.agent_name}</a>}{' '}
        <small>{agent.is_deleted ? 'deleted' : agent.session_name}</small>
      </th>
      <td>
        <div class="lane">
          {spans
            .filter(({ state }) => state !== 'deleted')
            .map(({ state, start, length }) => (
              <i
                class={toneOf(state)}
                title={`${state}, ${briefDuration(length)}`}
                style={{ left: share(start - from), width: share(length) }}
              />
            ))}
        </div>
      </td>
      <td class="number" data-label="Worked">
        {total('working')}
      </td>
      <td class="number" data-label="Waited">
        {total('waiting')}
      </td>
      <td class="number" data-label="Cost">
        {dollars(agent.cost_usd)}
      </td>
    </tr>
  );
}

function Lanes({ history }: { history: History }) {
  const { agents } = history;
  if (agents.length === 0) {
    return (
      <div class="card">
        <Empty title="No agents yet">This will show who worked and who waited.</Empty>
      </div>
    );
  }
  const to = Date.parse(history.to);
  const firsts = agents.map(({ spans }) => Date.parse(spans[0]?.since ?? history.to));
  const from = Math.max(Date.parse(history.from), Math.min(to - 1000, ...firsts));
  return (
    <>
      <CostChart spending={history.spending} from={from} to={to} />
      <div class="card">
        <table class="rows timeline">
          <thead>
            <tr>
              <th>Agent</th>
              <th>
                <Axis from={from} to={to} />
              </th>
              {['Worked', 'Waited', 'Cost'].map((title) => (
                <th class="number">{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {agents.map((agent) => (
              <Lane key={agent.agent_id} agent={agent} from={from} to={to} />
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

export function Timeline() {
  const [minutes, setMinutes] = useState(60);
  const { value, error } = useLoaded(() => call('read_timeline', { minutes }), [useTicks(REFRESH_MS), minutes]);
  return (
    <div class="stack">
      <header class="title">
        <h1 class="grow">Timeline</h1>
        <select aria-label="Period" value={minutes} onChange={(event) => setMinutes(Number(event.currentTarget.value))}>
          {Object.entries(PERIODS).map(([label, length]) => (
            <option value={length}>{label}</option>
          ))}
        </select>
      </header>
      {value ? <Lanes history={value} /> : <Pending error={error} />}
      <p class="title">
        {Object.entries(LEGEND).map(([words, tone]) => (
          <State words={words} tone={tone} />
        ))}
      </p>
    </div>
  );
}
