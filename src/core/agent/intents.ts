import { operationError, resourceError, validationError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { counted } from '../text.ts';
import { newConversation, type Agent, type Wanted } from './agent.ts';
import { changeRequest } from './asking.ts';
import { addControl, dropControl, enforceBudget, interruptAnyTurn } from './controls.ts';
import { addMessage, cancelForClear, cancelWaiting } from './delivery.ts';
import type { Draft, Handlers } from './draft.ts';
import type { Intents, NewOptions } from './events.ts';
import { isOverBudget } from './hold.ts';
import { byteLength } from './message-text.ts';
import {
  activityOf,
  hasMessageAt,
  isOutOfContact,
  isServing,
  isShuttingDown,
  mayBeWorking,
  messagesAt,
  shownState,
  statusOf,
} from './state.ts';

export const INTENTS: Handlers<Intents> = {
  message_sent(draft, { id, text, envelope }) {
    const { agent, run } = draft;
    const { wanted } = agent;
    refuseIfCleared(agent);
    if (wanted.type === 'deleted') throw operationError(`${agent.name} is being deleted. Send this to another agent.`);
    checkRoom(agent, text.text);
    addMessage(draft, id, text, envelope);
    const wakes = wanted.type === 'parked' || (wanted.type === 'stopped' && envelope.source === 'caller');
    if (wakes && agent.seen.phase !== 'stuck') wanted.thenResume = true;
    if (run && !draft.isListening) run.hasMissedMessage = true;
    if (envelope.when === 'interrupt') interruptAnyTurn(draft);
  },

  queue_cancelled: (draft, { messageId }) => cancelWaiting(draft, 'It was cancelled while queued.', messageId),

  interrupt_asked(draft) {
    refuseIfCleared(draft.agent);
    draft.warn('control', null);
    interruptAnyTurn(draft);
  },

  compact_asked(draft) {
    const { agent, run } = draft;
    refuseIfCleared(agent);
    const { status, activity } = shownState(agent);
    if (activity !== 'idle' || !run) {
      throw operationError(
        `${agent.name} can be compacted only when idle, and it is ${activity ?? status}. Wait for it with wait_for_agents.`,
      );
    }
    draft.warn('control', null);
    addControl(draft, run, 'compact');
  },

  stop_asked(draft) {
    refuseIfGone(draft.agent);
    shutDown(draft, { type: 'stopped', thenResume: false });
  },

  resume_asked: resume,

  rules_changed({ run }) {
    if (run) run.isOutdated = true;
  },

  session_budget_changed(draft, { isSpent }) {
    const { agent, now } = draft;
    const wasOver = isOverBudget(agent);
    agent.isSessionOverBudget = isSpent;
    if (isSpent) return enforceBudget(draft, { wasOver, at: now });
    if (wasOver && !isOverBudget(agent)) draft.write({ type: 'task', event: { type: 'reminded' } });
  },

  // Unlike a clear, it refuses and cancels no message, and keeps the tab.
  renewal_asked(draft, { taskId }) {
    const { agent, run } = draft;
    if (run) agent.seen = { phase: 'retiring', run, reason: 'renewed' };
    agent.wanted = { type: 'running', isNewConversation: true, renewsFor: taskId };
  },

  clear_asked(draft, { preserve }) {
    const { agent } = draft;
    refuseIfDeleted(agent);
    if (!agent.conversation && !preserve) draft.write({ type: 'preserved_state', state: null });
    shutDown(draft, { type: 'cleared', preserve });
    cancelForClear(draft);
  },

  conversation_asked(draft, { handOver, warning }) {
    const { agent } = draft;
    refuseIfDeleted(agent);
    if (statusOf(agent) !== 'CONVERSATION_CLEARED') {
      throw operationError(
        `${agent.name} is ${statusOf(agent)} and still has a conversation. Call clear_agent_conversation first.`,
      );
    }
    draft.write({ type: 'hand_over', text: handOver });
    draft.warn('conversation', warning);
    draft.warn('ending', null);
    agent.conversation = newConversation(draft.now, draft.lastTick, handOver !== null);
    agent.wanted = { type: 'running', isNewConversation: true };
  },

  delete_asked(draft, { startError }) {
    if (draft.agent.wanted.type !== 'deleted') shutDown(draft, { type: 'deleted', startError });
  },

  request_answered: (draft, { requestId, answer }) => changeRequest(draft, requestId, { answer }),
};

export function refuseIfCleared({ name, wanted }: Agent): void {
  if (wanted.type === 'cleared')
    throw operationError(`${name}'s conversation is cleared. Call start_new_agent_conversation first.`);
}

function refuseIfDeleted({ name, wanted }: Agent): void {
  if (wanted.type === 'deleted')
    throw validationError(`An earlier call deleted ${name}. Use create_agent for another agent.`);
}

function refuseIfGone(agent: Agent): void {
  refuseIfDeleted(agent);
  refuseIfCleared(agent);
}

function shutDown(draft: Draft, wanted: Exclude<Wanted, { type: 'running' }>): void {
  const { agent } = draft;
  const { seen } = agent;
  agent.wanted = wanted;
  agent.pause = null;
  draft.clearWarnings('postponed', 'removal');
  if (seen.phase === 'stuck') seen.isRetried = true;
  if (seen.phase === 'exited') seen.failure = null;
  // A launch that failed before it had a terminal has left nothing behind.
  if (seen.phase === 'failed')
    agent.seen = agent.terminal ? { phase: 'exited', restartAt: draft.now, failure: null } : { phase: 'absent' };
}

function checkRoom(agent: Agent, text: string): void {
  const { queuedMessagesPerAgent: most, queuedBytesPerAgent: mostBytes } = LIMITS;
  const waiting = messagesAt(agent, 'waiting');
  const bytes = waiting.reduce((sum, message) => sum + message.bytes, byteLength(text));
  if (waiting.length < most && (waiting.length === 0 || bytes <= mostBytes)) return;
  throw resourceError(
    `${agent.name}'s queue is full: it holds at most ${counted(most, 'message')} and ${counted(mostBytes, 'byte')}. ` +
      'Wait for it with wait_for_agents, then send this again.',
  );
}

function resume(draft: Draft, { budgetUsd, change, program, takeTasks, takeReviews }: Intents['resume_asked']): void {
  const { agent, run } = draft;
  refuseIfGone(agent);
  const activity = activityOf(agent);
  if (!isServing(agent) || activity === 'held' || activity === 'paused' || activity === 'idle')
    draft.write({ type: 'task', event: { type: 'reminded' } });
  if (run?.hasFixedBudget && (budgetUsd ?? agent.budgetUsd) !== agent.budgetUsd) run.isOutdated = true;
  agent.budgetUsd = budgetUsd ?? agent.budgetUsd;
  if (agent.isSessionOverBudget)
    throw operationError(
      `${agent.name}'s session has used its budget. If the user agrees, raise its budget_usd with update_session.`,
    );
  if (isOverBudget(agent)) {
    throw operationError(
      `${agent.name} has cost $${agent.costUsd.toFixed(4)}, and its budget is $${agent.budgetUsd}. If the user agrees, resume it with a higher budget_usd.`,
    );
  }
  const changesProgram = program !== undefined && program !== (agent.program ?? null);
  if ((change ?? changesProgram) && hasMessageAt(agent, 'delivered') && !isShuttingDown(agent)) {
    throw operationError(
      `${agent.name} is in a turn, which ${change ? 'a new claude_config' : 'this move'} would cut off. Wait for it, or interrupt it first.`,
    );
  }
  if (change) changeOptions(draft, change);
  if (changesProgram) agent.program = program;
  if (takeReviews && !agent.worktree) throw validationError(`${agent.name} has no worktree, which a reviewer needs.`);
  // A reviewer's instructions are in its system prompt.
  if (run && takeReviews && !agent.takeReviews) run.isOutdated = true;
  agent.takeTasks = takeTasks ?? agent.takeTasks;
  agent.takeReviews = takeReviews ?? agent.takeReviews;
  const isRunning = agent.wanted.type === 'running' && run !== null;
  // The program lifts an Esc only for the person, and reads its options and its login only as it starts.
  const mustRestart =
    change !== undefined ||
    changesProgram ||
    (agent.pause && isServing(agent)) ||
    agent.hold?.reason === 'login' ||
    (agent.hold && run?.live.dialog);
  if (isRunning && mustRestart && isOutOfContact(agent))
    throw operationError(`${mayBeWorking(agent)}. Wait for it, or stop it first, which ends any turn that it is in.`);
  if (run) dropControl(run, 'probe');
  if (!isRunning || mustRestart) relaunch(draft);
  agent.pause = null;
  agent.hold = null;
  agent.crashes = 0;
  draft.clearWarnings('crash', 'postponed', 'removal');
}

/** A run that was told to end is ended, even if the agent is wanted again before that has happened. */
function relaunch(draft: Draft): void {
  const { agent, run, now } = draft;
  const { wanted, seen } = agent;
  const hasFailed = statusOf(agent) === 'ERROR';
  const mayHaveLeftovers = seen.phase === 'exited' || seen.phase === 'stuck';
  if (run) agent.seen = { phase: 'retiring', run, reason: 'resumed' };
  else if (mayHaveLeftovers) agent.seen = { phase: 'exited', restartAt: now, failure: null };
  else if (seen.phase !== 'absent') agent.seen = { phase: 'ended', restartAt: now };
  const isNewConversation = wanted.type === 'running' && wanted.isNewConversation && !hasFailed;
  agent.wanted = { type: 'running', isNewConversation };
}

function changeOptions(draft: Draft, { options, switched, forgetsRemembered }: NewOptions): void {
  const { agent } = draft;
  agent.options = options;
  if (agent.conversation) agent.conversation.switched = switched;
  if (forgetsRemembered) draft.write({ type: 'forget_remembered' });
}
