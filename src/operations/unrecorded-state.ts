import { runOf, type Agent } from '../core/agent/agent.ts';
import { isShuttingDown } from '../core/agent/state.ts';
import type { Context } from '../engine/context.ts';

const UNTIL_ROOM = "Muster's state disk is full, so this is recorded once there is room.";

const NOTHING_SEEN = { activity: null, current_tool: null, current_tool_detail: null, current_tool_seconds: null };
const NO_PROCESS = { ...NOTHING_SEEN, process_id: null, memory_mb: null };

/** The fields of an Agent in which its record is known to be behind, because the disk is full. */
export function unrecordedState({ store, backlog, sites }: Context, agent: Agent) {
  const { reports, exits, stops } = backlog;
  const { id, wanted } = agent;
  const run = runOf(agent);
  const unknown = (news: string) => ({ status: 'UNKNOWN' as const, error: `${news} ${UNTIL_ROOM}` });
  if (stops.get(id) === 'ended' && wanted.type !== 'cleared' && wanted.type !== 'deleted')
    return { ...NO_PROCESS, status: 'STOPPED' as const, error: null, attach_command: null };
  if (run && exits.has(run.id)) return { ...NO_PROCESS, ...unknown('Its Claude Code has ended.') };
  if (stops.has(id) || (store.isFull() && isShuttingDown(agent)))
    return { ...NOTHING_SEEN, ...unknown('It was told to end.') };
  if (run && reports.has(run.id)) return { ...NOTHING_SEEN, ...unknown('It has reported news, which is kept.') };
  if (run && store.isFull() && !sites.isUp(agent))
    return { ...NOTHING_SEEN, ...unknown('Its host cannot be reached.') };
  return null;
}
