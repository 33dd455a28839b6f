import type { Agent } from '../../core/agent/agent.ts';
import { isFinal, type Message } from '../../core/agent/message.ts';
import { awaitsSomeone, isAtRest, messagesAt, staysStopped } from '../../core/agent/state.ts';
import { validationError } from '../../core/errors.ts';
import type { AgentId } from '../../core/names.ts';
import { isStalled } from '../../core/submission/submission.ts';
import type { Records } from '../../engine/context.ts';
import { findAgent, findMessage } from '../../engine/lookups.ts';
import { hasNothingPending, openSubmissionsOf } from '../../engine/work/board.ts';
import { Deadline } from '../../ports/deadline.ts';

export interface Watch {
  messageIds?: string[];
  agentNames?: string[];
  until: 'all' | 'any';
  since?: number;
}

export interface WaitOutcome {
  timedOut: boolean;
  agents: Agent[];
  messages: Message[];
  cursor: number;
}

/** With more than this since the cursor, the new cursor stops short, so the next wait brings the rest. */
const MOST_MESSAGES = 500;

export async function waitFor(records: Records, deadline: Deadline, watch: Watch): Promise<WaitOutcome> {
  const { store } = records;
  const { messageIds, agentNames, since } = watch;
  if (messageIds && agentNames) throw validationError('Give message_ids or agent_names, not both.');
  if (since !== undefined && since > store.lastTick()) {
    throw validationError('since is not a cursor that wait_for_agents has given. Leave it out to start afresh.');
  }
  const named = messageIds && [
    ...new Map(messageIds.map((id) => findMessage(records, id)).map((m) => [m.id, m])).values(),
  ];
  const agentIds: AgentId[] = [
    ...new Set(
      named?.map(({ agentId }) => agentId) ??
        (agentNames?.map((name) => findAgent(records, name)) ?? store.agents.all()).map(({ id }) => id),
    ),
  ];
  const isNew = (tick: number | null) => since === undefined || (tick ?? 0) > since;
  // A message that has ended never changes, so only the others are read again.
  const currentMessages = () =>
    named?.map((message, index) => (isFinal(message) ? message : (named[index] = findMessage(records, message.id))));

  const watched = new Set(agentIds);
  const isStuck = (id: AgentId, messages: Message[] | undefined) => {
    const agent = store.agents.get(id);
    if (!agent || !isNew(agent.tick) || messages?.every((m) => m.agentId !== id || isFinal(m))) return false;
    return (
      awaitsSomeone(agent) ||
      (!messages && openSubmissionsOf(records, agent).some((submission) => isStalled(submission))) ||
      (agent.isStalled && (!messages || agent.worktree?.isUpdating)) ||
      (messages && staysStopped(agent))
    );
  };
  const isDone = (id: AgentId) => {
    const agent = store.agents.get(id);
    return !agent || (isAtRest(agent) && hasNothingPending(records, agent));
  };
  const isFresh = (id: AgentId) => isNew(store.agents.get(id)?.tick ?? Infinity);
  // One agent that is not done settles the question, and the last such is likely to be one still.
  let busy: AgentId | undefined;
  const areAllDone = () => {
    if (!busy || isDone(busy)) busy = agentIds.find((id) => !isDone(id));
    return !busy;
  };

  // An agent gets stuck only through a change of its own, so after the first look the others need none.
  let isFirstLook = true;
  const isOver = (changed?: AgentId) => {
    const messages = currentMessages();
    const suspects = isFirstLook ? agentIds : changed && watched.has(changed) ? [changed] : [];
    isFirstLook = false;
    if (agentIds.length === 0 || suspects.some((id) => isStuck(id, messages))) return true;
    if (messages)
      return (
        messages.some((m) => isFinal(m) && isNew(m.endedTick)) &&
        (watch.until === 'any' || messages.every((m) => isFinal(m)))
      );
    return watch.until === 'any'
      ? agentIds.some((id) => isFresh(id) && isDone(id))
      : areAllDone() && agentIds.some(isFresh);
  };
  const reviewers = store.agents.all().flatMap(({ id, takeReviews }) => (takeReviews ? id : []));
  const timedOut = !(await records.changes.watch(agentIds, isOver, deadline, reviewers));

  const agents = agentIds.flatMap((id) => store.agents.get(id) ?? []);
  const outcome = { timedOut, agents, cursor: store.lastTick() };
  const messages = currentMessages();
  if (messages)
    return { ...outcome, messages: messages.filter((message) => !isFinal(message) || isNew(message.endedTick)) };
  if (since === undefined) return { ...outcome, messages: agents.flatMap((agent) => latestOf(records, agent)) };
  const ended = agentIds
    .flatMap((id) => store.messages.endedAfter(id, since, MOST_MESSAGES + 1))
    .toSorted((a, b) => (a.endedTick ?? 0) - (b.endedTick ?? 0));
  const cutAt = ended.length > MOST_MESSAGES ? ended[MOST_MESSAGES - 1]?.endedTick : null;
  return { ...outcome, messages: ended.slice(0, MOST_MESSAGES), cursor: cutAt ?? outcome.cursor };
}

/** The last message of this conversation to end, however it ended, and any that the agent has now. */
function latestOf({ store }: Records, agent: Agent): Message[] {
  const { id, conversation } = agent;
  const last = conversation && store.messages.lastEnded(id, conversation.startedTick);
  return [...(last ? [last] : []), ...messagesAt(agent, 'delivered')];
}
