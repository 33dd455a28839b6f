import { useState } from 'preact/hooks';
import type { ResultOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { useLoaded } from '../lib/hooks.ts';
import type { TeamState } from '../lib/team.ts';
import { Pending, State } from '../parts/basics.tsx';
import { Visible } from '../parts/text.tsx';

const PAGE = 100;
const CALLERS: Record<string, string> = { mcp: 'MCP client', cli: 'Command line', dashboard: 'Dashboard' };

const firstText = (...values: unknown[]): string => values.find((value) => typeof value === 'string') ?? '';

function Entry({ entry }: { entry: ResultOf<'read_audit'>['entries'][number] }) {
  const { metadata } = entry;
  const caller = firstText(metadata.caller, 'Muster');
  return (
    <tr>
      <td class="quiet">{new Date(entry.time).toLocaleString([], { dateStyle: 'short', timeStyle: 'medium' })}</td>
      <td class="id">{entry.operation}</td>
      <td>
        <Visible text={firstText(metadata.agent_name, metadata.session_name, entry.resource_id)} />
      </td>
      <td>{CALLERS[caller] ?? caller}</td>
      <td>
        <State words={entry.success ? 'done' : 'failed'} tone={entry.success ? 'idle' : 'failed'} />
      </td>
      <td class="quiet wraps">
        <Visible text={firstText(metadata.error, metadata.cause, metadata.action, metadata.decision)} />
      </td>
    </tr>
  );
}

export function Audit({ team }: { team: TeamState }) {
  const [limit, setLimit] = useState(PAGE);
  const { value, error } = useLoaded(() => call('read_audit', { limit }), [team, limit]);
  return (
    <div class="stack">
      <h1>Audit log</h1>
      <p class="quiet">Every call that tried to change something, and what Muster did by itself. Newest first.</p>
      {!value ? (
        <Pending error={error} />
      ) : (
        <div class="card scrolls" role="region" aria-label="Entries" tabIndex={0}>
          <table class="rows audit">
            <thead>
              <tr>
                {['Time', 'Operation', 'On', 'From', 'Result', 'Detail'].map((title) => (
                  <th>{title}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {value.entries.toReversed().map((entry) => (
                <Entry entry={entry} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {value?.entries.length === limit && (
        <button class="plain" onClick={() => setLimit(limit + PAGE)}>
          Show older entries
        </button>
      )}
    </div>
  );
}
