// A message's way from the queue to its end.
import { LIMITS } from '../limits.ts';
import type { MessageId } from '../names.ts';
import { startOf } from '../text.ts';
import type { Draft } from './draft.ts';
import { heldReason } from './hold.ts';
import { byteLength, type PreparedText } from './message-text.ts';
import { URGENCY, type Envelope, type FinalState, type Message } from './message.ts';
import type { TakenPrompt, TurnEnd } from './report.ts';
import { hasMessageAt, isServing, messagesAt } from './state.ts';

const ERROR_CHARACTERS = 2000;

export function addMessage(draft: Draft, id: MessageId, prepared: PreparedText, envelope: Envelope): Message {
  const { agent } = draft;
  const message: Message = {
    id,
    agentId: agent.id,
    agentName: agent.name,
    stage: 'waiting',
    when: 'queue',
    idempotency: null,
    ...envelope,
    preview: startOf(prepared.text, LIMITS.previewCharacters),
    bytes: byteLength(prepared.text),
    prefix: prepared.prefix,
    warnings: prepared.warnings,
    commandId: null,
    error: null,
    queuedAt: draft.now,
    deliveredAt: null,
    endedAt: null,
    endedTick: null,
  };
  const place = agent.inbox.findLastIndex(({ when }) => URGENCY[when] >= URGENCY[message.when]) + 1;
  agent.inbox = agent.inbox.toSpliced(place, 0, message);
  draft.write({ type: 'new_message', message, text: prepared.text });
  return message;
}

/** Offers the next message if the agent can take it. With one out at a time, a crash puts only one in doubt. */
export function handOverNext(draft: Draft): void {
  const { agent, run } = draft;
  if (!run || !isServing(agent) || agent.pause || !draft.isListening) return;
  if (run.live.dialog || run.controls.length > 0 || heldReason(agent) || agent.worktree?.isUpdating) return;
  const next = agent.inbox.find(({ stage }) => stage === 'waiting');
  if (!next || hasMessageAt(agent, 'handed')) return;
  const isOccupied = hasMessageAt(agent, 'delivered') || agent.requests.length > 0;
  if (isOccupied ? next.when === 'steer' : !run.isOutdated)
    save(draft, { ...next, stage: 'handed', commandId: draft.newId('cmd') });
}

const handedAs = ({ agent }: Draft, commandId: string): Message | undefined =>
  messagesAt(agent, 'handed').find((message) => message.commandId === commandId);

export function markTaken(draft: Draft, prompt: TakenPrompt, at: number): void {
  const { agent } = draft;
  const message =
    'commandId' in prompt
      ? handedAs(draft, prompt.commandId)
      : addMessage(
          draft,
          draft.newId('msg'),
          { prefix: '', text: prompt.text, warnings: [] },
          { source: prompt.source },
        );
  if (!message) return;
  const queuedAt = 'commandId' in prompt ? message.queuedAt : at;
  save(draft, { ...message, stage: 'delivered', queuedAt, deliveredAt: Math.max(at, queuedAt) });
  const isNewTurn = messagesAt(agent, 'delivered').length === 1;
  if (message.taskId ?? isNewTurn) agent.chargeTo = message.taskId;
  if (message.source === 'caller' || message.source === 'person') agent.teammateMessages = 0;
  if (!agent.conversation) return;
  agent.conversation.lastActivityAt = at;
  if (message.source !== 'background') agent.conversation.messagesSent += 1;
}

/** Without a reason, the message goes back to the queue. */
export function markRefused(draft: Draft, commandId: string, reason: string | null): void {
  const message = handedAs(draft, commandId);
  if (!message) return;
  if (reason === null) requeue(draft, message);
  else endMessage(draft, message, 'failed', `${draft.program.name} refused the message: ${reason}`);
}

/** Puts back in the queue what an exiting program never got. True if there was any. */
export function takeBackUnseen(draft: Draft, heldCommandIds: string[]): boolean {
  const unseen = messagesAt(draft.agent, 'handed').filter(
    ({ commandId }) => commandId && !heldCommandIds.includes(commandId),
  );
  for (const message of unseen) requeue(draft, message);
  return unseen.length > 0;
}

/** Every message that the turn took shares its outcome. */
export function endTurn(draft: Draft, end: TurnEnd, at: number): void {
  const { agent } = draft;
  const failure = end.outcome === 'failed' ? end : null;
  for (const message of messagesAt(agent, 'delivered')) {
    if (end.outcome === 'answered' || end.answer) draft.write({ type: 'response', message, text: end.answer });
    const judged = failure?.holdReason ? { ...message, blameless: true as const } : message;
    endMessage(draft, judged, end.outcome, failure?.error ?? null, at);
  }
  if (end.answer) agent.lastReply = startOf(end.answer, LIMITS.previewCharacters);
  if (agent.conversation) agent.conversation.lastActivityAt = at;
}

/** Ends the messages that a program had when Muster lost it. They are never sent again. */
export function abandonInFlight(draft: Draft, cause: string, { onPurpose = false } = {}): void {
  const doubt = `${cause} The message may have been seen, so it was not sent again. Check the agent's work, and send it again if need be.`;
  for (const message of messagesAt(draft.agent, 'delivered'))
    endMessage(draft, message, onPurpose ? 'interrupted' : 'failed', onPurpose ? cause : doubt);
  for (const message of messagesAt(draft.agent, 'handed')) endMessage(draft, message, 'failed', doubt);
}

/** Without `only`, all of them. */
export function cancelWaiting(draft: Draft, cause: string, only?: string): void {
  const { agent, run } = draft;
  for (const message of messagesAt(agent, 'waiting'))
    if (message.id === (only ?? message.id)) endMessage(draft, message, 'cancelled', cause);
  if (hasMessageAt(agent, 'waiting')) return;
  if ('thenResume' in agent.wanted) agent.wanted.thenResume = false;
  if (run) run.hasMissedMessage = false;
}

export const cancelForClear = (draft: Draft): void =>
  cancelWaiting(draft, "The agent's conversation was cleared before this was delivered.");

function requeue(draft: Draft, message: Message): void {
  save(draft, { ...message, stage: 'waiting', commandId: null });
}

function endMessage(draft: Draft, message: Message, stage: FinalState, error: string | null, at = draft.now): void {
  save(draft, {
    ...message,
    stage,
    error: error && startOf(error, ERROR_CHARACTERS),
    endedAt: Math.max(at, message.deliveredAt ?? message.queuedAt),
    endedTick: draft.nextTick(),
  });
}

function save(draft: Draft, message: Message): void {
  const { agent } = draft;
  const place = agent.inbox.findIndex(({ id }) => id === message.id);
  agent.inbox = message.endedAt === null ? agent.inbox.with(place, message) : agent.inbox.toSpliced(place, 1);
  draft.write({ type: 'message', message });
}
