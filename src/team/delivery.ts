// A message's way from the queue to its end. Every function here runs inside `changeAgent`.
import type { TakenPrompt, TurnEnd } from '../../bridge/wire.ts';
import type { Agent } from '../core/agent/agent.ts';
import { heldReason, holdReasonOf } from '../core/agent/hold.ts';
import { byteLength, type PreparedText } from '../core/agent/message-text.ts';
import type { FinalState, Message } from '../core/agent/message.ts';
import { LIMITS } from '../core/limits.ts';
import { newId } from '../core/names.ts';
import { startOf } from '../core/text.ts';
import type { Records } from './team.ts';

const ERROR_CHARACTERS = 2000;

export type Envelope = Pick<Message, 'source'> & Partial<Pick<Message, 'when' | 'idempotency'>>;

export function addMessage({ store }: Records, agent: Agent, prepared: PreparedText, envelope: Envelope): Message {
  const message: Message = {
    id: newId('msg'),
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
    queuedAt: Date.now(),
    deliveredAt: null,
    endedAt: null,
    endedTick: null,
  };
  store.messages.add(message, prepared.text);
  return message;
}

/** Offers the next message if the agent can take it. With one out at a time, a crash puts only one in doubt. */
export function handOverNext({ store, listeners }: Records, agent: Agent): void {
  const { run } = agent;
  if (agent.status !== 'ACTIVE' || agent.step || agent.paused || !run || !listeners.has(agent)) return;
  if (run.live.dialog || run.controls.length > 0 || heldReason(agent) || agent.worktree?.isUpdating) return;
  const { waiting, handed, delivered } = store.messages.countOpen(agent.id);
  if (waiting === 0 || handed > 0) return;
  const [next] = store.messages.at(agent.id, 'waiting', 1);
  const occupied = delivered > 0 || store.requests.countOpen(agent.id) > 0;
  if (!next || (occupied && next.when !== 'steer')) return;
  store.messages.save({ ...next, stage: 'handed', commandId: newId('cmd') });
}

const handedAs = ({ store }: Records, agent: Agent, commandId: string): Message | undefined =>
  store.messages.at(agent.id, 'handed').find((message) => message.commandId === commandId);

export function markTaken(records: Records, agent: Agent, prompt: TakenPrompt, at: number): void {
  const message =
    'commandId' in prompt
      ? handedAs(records, agent, prompt.commandId)
      : addMessage(records, agent, { prefix: '', text: prompt.text, warnings: [] }, { source: prompt.source });
  if (!message) return;
  const queuedAt = 'commandId' in prompt ? message.queuedAt : at;
  records.store.messages.save({ ...message, stage: 'delivered', queuedAt, deliveredAt: Math.max(at, queuedAt) });
  if (message.source === 'caller' || message.source === 'person') agent.teammateMessages = 0;
  if (!agent.conversation) return;
  agent.conversation.lastActivityAt = at;
  if (message.source !== 'background') agent.conversation.messagesSent += 1;
}

export function markRefused(records: Records, agent: Agent, commandId: string, reason: string | null): void {
  const message = handedAs(records, agent, commandId);
  if (!message) return;
  if (reason === null) requeue(records, message);
  else endMessage(records, message, 'failed', `Claude Code refused the message: ${reason}`);
}

/** Puts back in the queue what an exiting Claude Code never got. True if there was any. */
export function takeBackUnseen(records: Records, agent: Agent, heldCommandIds: string[]): boolean {
  const unseen = records.store.messages
    .at(agent.id, 'handed')
    .filter(({ commandId }) => commandId && !heldCommandIds.includes(commandId));
  for (const message of unseen) requeue(records, message);
  return unseen.length > 0;
}

/** Every message that the turn took shares its outcome. */
export function endTurn(records: Records, agent: Agent, end: TurnEnd, at: number): void {
  const { messages } = records.store;
  const isBlameless = end.outcome === 'failed' && holdReasonOf(end.errorKind) !== undefined;
  for (const message of messages.at(agent.id, 'delivered')) {
    if (isBlameless) message.blameless = true;
    if (end.outcome === 'answered' || end.answer) messages.setBody(message.id, 'response', end.answer);
    endMessage(records, message, end.outcome, end.outcome === 'failed' ? end.error : null, at);
  }
  if (end.answer) agent.lastReply = startOf(end.answer, LIMITS.previewCharacters);
  if (agent.conversation) agent.conversation.lastActivityAt = at;
}

/** Ends the messages that a Claude Code had when we lost it. They are never sent again. */
export function abandonInFlight(records: Records, agent: Agent, cause: string, { onPurpose = false } = {}): void {
  const { messages } = records.store;
  const doubt = `${cause} The message may have been seen, so it was not sent again. Check the agent's work, and send it again if need be.`;
  for (const message of messages.at(agent.id, 'delivered')) {
    endMessage(records, message, onPurpose ? 'interrupted' : 'failed', onPurpose ? cause : doubt);
  }
  for (const message of messages.at(agent.id, 'handed')) endMessage(records, message, 'failed', doubt);
}

export function cancelWaiting(records: Records, agent: Agent, cause: string): number {
  agent.wanted = false;
  if (agent.run) agent.run.missedMessage = false;
  const waiting = records.store.messages.at(agent.id, 'waiting');
  for (const message of waiting) endMessage(records, message, 'cancelled', cause);
  return waiting.length;
}

export function cancelForClear(records: Records, agent: Agent): void {
  cancelWaiting(records, agent, "The agent's conversation was cleared before this was delivered.");
}

function requeue({ store }: Records, message: Message): void {
  store.messages.save({ ...message, stage: 'waiting', commandId: null });
}

function endMessage(
  { store }: Records,
  message: Message,
  stage: FinalState,
  error: string | null,
  at = Date.now(),
): void {
  store.messages.save({
    ...message,
    stage,
    error: error && startOf(error, ERROR_CHARACTERS),
    endedAt: Math.max(at, message.deliveredAt ?? message.queuedAt),
    endedTick: store.nextTick(),
  });
}
