// Results for a chat, which pays for every character.
import type { Agent } from '../core/agent/agent.ts';
import type { Message } from '../core/agent/message.ts';
import { shownState } from '../core/agent/state.ts';
import { needsSomeone, stateWords } from '../core/agent/status.ts';
import { isRecord } from '../core/checked-input.ts';
import type { Outcome } from '../core/outcome.ts';
import type { AgentView } from './views.ts';

const AGENT_IN_LIST = new Set([
  ...[
    'agent_name',
    'specialization',
    'status',
    'activity',
    'since',
    'error',
    'held_reason',
    'held_until',
    'current_tool',
  ],
  ...['task_id', 'requests', 'queued_messages', 'last_reply', 'last_merge', 'cost_usd', 'warnings'],
]);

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

/**
 * Keeps the agents that have changed since `baseline` or that have something to say, and counts the others. Muster's own
 * messages about tasks are left out unless they failed or were asked for.
 */
export function onlyNews(
  agents: readonly Agent[],
  { views, messages }: { views: AgentView[]; messages: Message[] },
  baseline: { tick: number; time: number },
  { isNamed }: { isNamed: boolean },
) {
  const hasWarnings = new Set(views.flatMap(({ agent_id: id, warnings }) => (warnings.length > 0 ? id : [])));
  const isNews = (agent: Agent) =>
    agent.tick > baseline.tick ||
    agent.since > baseline.time ||
    agent.owedMerge?.wasShown === false ||
    hasWarnings.has(agent.id) ||
    needsSomeone(shownState(agent), agent.requests.length);
  const quiet = agents.filter((agent) => !isNews(agent));
  const others: Record<string, number> = {};
  for (const state of quiet.map((agent) => stateWords(shownState(agent)))) others[state] = (others[state] ?? 0) + 1;
  return {
    views: views.filter(({ agent_id: id }) => !quiet.some((agent) => agent.id === id)),
    messages: messages.filter(({ source, stage }) => isNamed || source !== 'task' || stage === 'failed'),
    others,
  };
}
