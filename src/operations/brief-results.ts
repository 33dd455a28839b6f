// Results for a chat, which pays for every character.
import type { Agent } from '../core/agent/agent.ts';
import type { Message } from '../core/agent/message.ts';
import { needsSomeone, stateWords } from '../core/agent/status.ts';
import { isRecord } from '../core/checked-input.ts';
import type { Outcome } from '../core/outcome.ts';
import type { Team } from './team.ts';
import type { AgentView } from './views.ts';

const AGENT_IN_LIST = new Set(
  `agent_name specialization status activity since error held_reason held_until current_tool task_id requests
  queued_messages last_reply last_merge cost_usd warnings`.split(/\s+/),
);

/** The original specification's results have these, even when they are null. */
const SPECIFIED = new Set([
  'agent_name',
  'specialization',
  'process_id',
  'iterm_tab_id',
  'response',
  'delivery_timestamp',
  'preserved_state',
]);

/** An agent's or a user's own data, in which an empty value may mean something. */
const VERBATIM = new Set(['tool_input', 'questions', 'preserved_state', 'mcp_servers']);

const isEmpty = (value: unknown): boolean =>
  value === null ||
  value === undefined ||
  value === '' ||
  (typeof value === 'object' && Object.keys(value).length === 0);

export function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutEmpty(asListed(item)));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(
    ([key, field]) => [key, VERBATIM.has(key) ? field : withoutEmpty(field)] as const,
  );
  return Object.fromEntries(entries.filter(([, field]) => !isEmpty(field)));
}

const asListed = (item: unknown): unknown =>
  isRecord(item) && 'agent_id' in item
    ? Object.fromEntries(Object.entries(item).filter(([key]) => AGENT_IN_LIST.has(key)))
    : item;

export function briefOutcome(outcome: Outcome): Outcome {
  const specified = Object.entries(outcome).filter(([key]) => SPECIFIED.has(key));
  return Object.assign(withoutEmpty(outcome) as Outcome, Object.fromEntries(specified));
}

/** Muster's own messages about tasks are no news, unless they failed. */
export const withoutRoutine = (messages: readonly Message[]): Message[] =>
  messages.filter(({ source, stage }) => source !== 'task' || stage === 'failed');

/** Keeps the agents that have changed since `baseline` or that have something to say, and counts the others. */
export function onlyNews(
  { store }: Team,
  agents: readonly Agent[],
  views: readonly AgentView[],
  baseline: { tick: number; time: number },
) {
  const hasChanged = ({ tick, since, owedMerge }: Agent) =>
    tick > baseline.tick || since > baseline.time || owedMerge?.wasShown === false;
  const changed = new Set(agents.filter((agent) => hasChanged(agent)).map(({ id }) => id));
  const shown = views.filter(
    (view) => changed.has(view.agent_id) || view.warnings.length > 0 || needsSomeone(view, view.requests.length),
  );
  const counts = [...new Set(agents.map(({ sessionId }) => sessionId))].map((id) => store.tasks.counts(id));
  return {
    shown,
    unchanged: summed(views.filter((view) => !shown.includes(view)).map((view) => [stateWords(view), 1])),
    taskCounts: summed(counts.flatMap((each) => Object.entries(each))),
  };
}

function summed(entries: readonly [string, number][]): Record<string, number> {
  const sums: Record<string, number> = {};
  for (const [key, count] of entries) sums[key] = (sums[key] ?? 0) + count;
  return sums;
}
