import type { TaskId } from '../task/task.ts';
import { newConversation } from './agent.ts';
import type { Draft } from './draft.ts';
import type { ConversationReport } from './report.ts';

/** For a conversation whose transcript cannot be resumed. */
export function startFresh(draft: Draft): void {
  const { name, conversation: lost } = draft.agent;
  if (lost?.id && lost.messagesSent > 0) {
    draft.warn(
      'conversation',
      `The transcript of conversation ${lost.id} is gone, so ${name} started a fresh one and remembers nothing of it.`,
    );
  }
  replaceConversation(draft, draft.now);
  // A fork has no transcript of its own before its first turn, so it is forked again.
  if (draft.agent.conversation && lost?.messagesSent === 0)
    Object.assign(draft.agent.conversation, { forkOf: lost.forkOf, subject: lost.subject });
}

/** With `fresh_context`. Nothing is handed over, since the brief has all that the task needs. */
export function startForTask(draft: Draft, taskId: TaskId): void {
  replaceConversation(draft, draft.now);
  if (draft.agent.conversation) Object.assign(draft.agent.conversation, { restored: false, subject: taskId });
  draft.write({ type: 'hand_over', text: null });
  draft.write({ type: 'audit', operation: 'conversation_renewed', success: true, cause: taskId });
}

/** The hand-over, and the mode and model that the person chose, outlast the old conversation. */
function replaceConversation(draft: Draft, at: number): void {
  const { agent } = draft;
  const old = agent.conversation;
  agent.conversation = { ...newConversation(at, draft.lastTick, old?.restored), switched: old?.switched ?? {} };
  agent.contextPercent = null;
  draft.warn('moved', null);
  draft.write({ type: 'forget_remembered' });
}

export function enterConversation(draft: Draft, report: ConversationReport, at: number): void {
  const { conversationId: id, transcriptPath, folder, owner } = report;
  const known = draft.agent.conversation;
  if (owner && known?.id !== id)
    return returnToOwnConversation(draft, `${owner}'s conversation was resumed in its tab`);
  // The person cleared it or resumed another. The system prompt, and any hand-over in it, stays.
  if (!known || (known.id !== null && known.id !== id)) replaceConversation(draft, at);
  if (draft.agent.conversation) Object.assign(draft.agent.conversation, { id, transcriptPath, folder });
}

/** The program's own guards keep it in its conversation. This catches what gets past them. */
export function returnToOwnConversation(draft: Draft, cause: string): void {
  const { agent } = draft;
  const { seen } = agent;
  if (agent.wanted.type !== 'running' || !('run' in seen) || !seen.run || seen.phase === 'retiring') return;
  agent.seen = { phase: 'retiring', run: seen.run, reason: 'moved' };
  const time = new Date(draft.now).toISOString();
  draft.warn('moved', `It was restarted in its own conversation at ${time}, because ${cause}.`);
}
