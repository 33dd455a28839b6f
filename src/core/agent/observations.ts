import { runOf, type Agent } from './agent.ts';
import { changeRequest, openRequest, settleRequests } from './asking.ts';
import { returnToOwnConversation } from './conversations.ts';
import type { Draft, Handlers } from './draft.ts';
import type { Observations } from './events.ts';
import { failRun, noteExit } from './exits.ts';
import { applyReports } from './reports.ts';
import type { Run } from './run.ts';
import { hasMessageAt, isInTransition, isServing } from './state.ts';

/** The run whose end would be news: its process has been started, and Muster is not ending it. */
export const watchedRun = (agent: Agent): Run | null => (isInTransition(agent) ? null : runOf(agent));

const isStillStarting = ({ agent }: Draft, runId: string): boolean =>
  agent.seen.phase === 'starting' && watchedRun(agent)?.id === runId;

export const OBSERVATIONS: Handlers<Observations> = {
  reported: applyReports,

  // A program sends its reports before it polls, so an open poll means that all has been heard.
  poll_opened(draft) {
    const { agent, run } = draft;
    draft.warn('link', null);
    if (agent.contact.type === 'silent') agent.contact = { type: 'in_touch' };
    if (run && !run.exiting) run.hasMissedMessage = false;
  },

  host_lost(draft, { why }) {
    draft.agent.contact = { type: 'unreachable', why };
    draft.warn('link', null);
  },

  caught_up({ agent, run, isListening }) {
    agent.contact = { type: isServing(agent) && !isListening && !run?.exiting ? 'silent' : 'in_touch' };
  },

  model_answered({ agent, now }) {
    if (agent.hold) agent.hold.probeAt = now;
  },

  exited(draft, { runId, exit }) {
    const run = watchedRun(draft.agent);
    if (run?.id === runId) noteExit(draft, run, exit);
  },

  start_failed(draft, { runId, error }) {
    if (isStillStarting(draft, runId)) failRun(draft, error);
  },

  startup_dialog_seen(draft, { runId, request, warning }) {
    if (!isStillStarting(draft, runId)) return;
    openRequest(draft, draft.newId('req'), request);
    draft.warn('setup', warning);
  },

  startup_dialog_gone(draft, { runId }) {
    if (isStillStarting(draft, runId)) settleRequests(draft, 'elsewhere');
  },

  dialog_seen(draft, { runId, request }) {
    const { agent, run } = draft;
    if (run?.id !== runId) return;
    if (agent.hold?.isOver) agent.hold = null;
    // An older program does not say who opened a dialog. In a turn it is most likely the program itself.
    const asks = run.live.dialogAsks ?? hasMessageAt(agent, 'delivered');
    run.live = { ...run.live, dialogAsks: asks };
    settleRequests(draft, 'elsewhere', ({ onScreen, answer }) => onScreen !== undefined && !answer);
    if (run.live.dialog && asks && !agent.requests.some(({ onScreen }) => onScreen))
      openRequest(draft, draft.newId('req'), request);
  },

  answer_entered: (draft, { requestId, outcome }) =>
    changeRequest(draft, requestId, outcome === 'failed' ? { answer: null } : { settled: outcome }),

  conversation_left(draft, { runId }) {
    if (draft.run?.id === runId) returnToOwnConversation(draft, draft.program.conversationMoved);
  },
};
