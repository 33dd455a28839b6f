import { useState } from 'preact/hooks';
import { toneOf } from '../../src/core/agent/status.ts';
import { briefDuration } from '../../src/core/text.ts';
import type { ResultOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { useLoaded } from '../lib/hooks.ts';
import { agentLink, type TeamState } from '../lib/team.ts';
import { Empty, Pending, State } from '../parts/basics.tsx';

type History = ResultOf<'read_timeline'>;

const PERIODS = { 'Last 15 minutes': 15, 'Last hour': 60, 'Last 8 hours': 480, 'Last day': 1440, 'Last week': 10_080 };
const LEGEND = { working: 'working', 'waiting for you': 'waiting', idle: 'idle', failed: 'failed', stopped: 'off' };

function Lane({ agent, from, to }: { agent: History['agents'][number]; from: number; to: number }) {
  const spans = agent.spans.map(({ state, since }, index) => {
    const start = Math.max(Date.parse(since), from);
    const next = agent.spans[index + 1];
    return { state, start, length: (next ? Date.parse(next.since) : to) - start };
  });
  const total = (tone: string) =>
    briefDuration(spans.reduce((sum, { state, length }) => sum + (toneOf(state) === tone ? length : 0), 0));
  const share = (length: number) => `${(100 * length) / (to - from)}%`;
  return (
    <tr>
      <th scope="row">
        <a href={agentLink(agent.agent_name)}>{agent.agent_name}</a>
      </th>
      <td>
        <div class="lane">
          {spans.map(({ state, start, length }) => (
            <i
              class={toneOf(state)}
              title={`${state}, ${briefDuration(length)}`}
              style={{ left: share(start - from), width: share(length) }}
            />
          ))}
        </div>
      </td>
      <td class="number">{total('working')}</td>
      <td class="number">{total('waiting')}</td>
    </tr>
  );
}

function Lanes({ history }: { history: History }) {
  const { agents } = history;
  if (agents.length === 0) return <Empty title="No agents yet">This will show who worked and who waited.</Empty>;
  const to = Date.parse(history.to);
  const firsts = agents.map(({ spans }) => Date.parse(spans[0]?.since ?? history.to));
  const from = Math.max(Date.parse(history.from), Math.min(to - 1000, ...firsts));
  return (
    <table class="rows timeline">
      <thead>
        <tr>
          <th>Agent</th>
          <th>
            <div class="axis">
              <span>{briefDuration(to - from)} ago</span>
              <span>Now</span>
            </div>
          </th>
          <th class="number">Worked</th>
          <th class="number">Waited</th>
        </tr>
      </thead>
      <tbody>
        {agents.map((agent) => (
          <Lane key={agent.agent_name} agent={agent} from={from} to={to} />
        ))}
      </tbody>
    </table>
  );
}

export function Timeline({ team }: { team: TeamState }) {
  const [minutes, setMinutes] = useState(60);
  const { value, error } = useLoaded(() => call('read_timeline', { minutes }), [team, minutes]);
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
      <div class="card">{value ? <Lanes history={value} /> : <Pending error={error} />}</div>
      <p class="title">
        {Object.entries(LEGEND).map(([words, tone]) => (
          <State words={words} tone={tone} />
        ))}
      </p>
    </div>
  );
}
