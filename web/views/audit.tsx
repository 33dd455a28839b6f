import { useState } from 'preact/hooks';
import type { AuditEntry } from '../../src/store/audit.ts';
import { call } from '../lib/api.ts';
import { tell } from '../lib/audit-words.ts';
import { useLoaded } from '../lib/hooks.ts';
import type { TeamState } from '../lib/team.ts';
import { Pending, Said, timeOf } from '../parts/basics.tsx';
import { Visible } from '../parts/text.tsx';

const PAGE = 100;

function Entry({ entry, names }: { entry: AuditEntry; names: ReadonlyMap<string, string> }) {
  const { who, what, detail } = tell(entry, names);
  const { error, error_type: errorType } = entry.metadata;
  const hasFailed = !entry.success && (errorType !== undefined || entry.operation === 'auto_merged');
  return (
    <li>
      <time class="quiet" dateTime={entry.time} title={entry.time}>
        {timeOf(entry.time)}
      </time>
      <span class="quiet">{who}</span>
      <div>
        {hasFailed && <span class="tag high">Did not happen</span>} <Visible text={what} />
        {detail && (
          <small class="brief" title={detail}>
            <Visible text={detail} />
          </small>
        )}
        {typeof error === 'string' && (
          <small class="brief wrong">
            <Said text={error} />
          </small>
        )}
      </div>
    </li>
  );
}

/** Each few keys are an entry, and a run of them is one row. */
const continuesTyping = ({ operation, metadata, success }: AuditEntry, before: AuditEntry | undefined): boolean =>
  operation === 'type_in_terminal' &&
  before?.operation === operation &&
  before.success === success &&
  ['agent_name', 'caller'].every((name) => before.metadata[name] === metadata[name]);

export function Audit({ team }: { team: TeamState }) {
  const [limit, setLimit] = useState(PAGE);
  const { value, error } = useLoaded(() => call('read_audit', { limit }), [team, limit]);
  const names = new Map<string, string>(
    team.sessions.flatMap(({ session_id: id, session_name: name, agents }) => [
      [id, name] as const,
      ...agents.map((agent) => [agent.agent_id, agent.agent_name] as const),
    ]),
  );
  return (
    <div class="stack">
      <h1>Audit log</h1>
      <p class="quiet">Every call that tried to change something, and what Muster did by itself. Newest first.</p>
      {!value ? (
        <Pending error={error} />
      ) : (
        <ol class="card list audit">
          {value.entries
            .filter((entry, index, all) => !continuesTyping(entry, all[index - 1]))
            .toReversed()
            .map((entry) => (
              <Entry entry={entry} names={names} />
            ))}
        </ol>
      )}
      {value?.entries.length === limit && (
        <button class="plain" onClick={() => setLimit(limit * 2)}>
          Show older entries
        </button>
      )}
    </div>
  );
}
