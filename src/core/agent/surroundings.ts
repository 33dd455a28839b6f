import type { Handlers } from './draft.ts';
import type { Surroundings } from './events.ts';

export const SURROUNDINGS: Handlers<Surroundings> = {
  warned: (draft, { topic, warning }) => draft.warn(topic, warning),

  attach_command_changed({ agent: { terminal } }, { attachCommand }) {
    if (terminal) terminal.attachCommand = attachCommand;
  },

  tab_opened({ agent: { terminal } }, { tab }) {
    if (terminal) terminal.tab = tab;
  },

  tab_closed({ agent: { terminal } }, { tabId }) {
    if (terminal?.tab?.id === tabId) terminal.tab = null;
  },

  tab_attempt_ended(draft, { warning }) {
    const { terminal } = draft.agent;
    if (terminal) terminal.isTabDue = false;
    draft.warn('tab', terminal && warning);
  },

  worktree_placed({ agent }, { clone, directory }) {
    if (agent.worktree) agent.worktree.clone = clone;
    agent.workingDirectory = directory;
  },

  worktree_made(draft, { warnings }) {
    const { agent } = draft;
    if (agent.worktree) agent.worktree.made = true;
    draft.warn('worktree', [agent.warnings.worktree ?? [], warnings].flat().join(' '));
  },

  worktree_updating({ agent: { worktree } }, { isUpdating }) {
    if (worktree) worktree.isUpdating = isUpdating;
  },

  review_begun({ agent: { worktree } }) {
    if (worktree) worktree.holdsReview = true;
  },

  worktree_prepared(draft, { taskId, warnings, review }) {
    const { worktree } = draft.agent;
    if (worktree)
      Object.assign(worktree, { workFor: taskId, isBehind: false, holdsReview: Boolean(review), spare: review });
    draft.warn('worktree', warnings.join(' '));
  },

  worktree_followed(draft, { warning }) {
    const { worktree } = draft.agent;
    if (worktree) worktree.isBehind = false;
    if (warning) draft.warn('worktree', warning);
  },

  work_landed({ agent: { worktree } }, { commit, leavesNoWork }) {
    if (worktree) Object.assign(worktree, { isBehind: true, spare: commit }, leavesNoWork && { workFor: null });
  },

  submission_moved: (draft) => void (draft.agent.tick = draft.nextTick()),

  merge_owed: ({ agent }, { owedMerge }) => void (agent.owedMerge = owedMerge),

  work_delayed(draft, { warning, isStalled }) {
    const { agent } = draft;
    draft.warn('retry', warning);
    if (isStalled && !agent.isStalled) agent.tick = draft.nextTick();
    agent.isStalled ||= isStalled;
  },

  work_moved_on(draft) {
    draft.warn('retry', null);
    draft.agent.isStalled = false;
  },

  task_given: ({ agent }) => void (agent.teammateMessages = 0),

  task_told({ agent: { conversation } }, { taskId }) {
    if (conversation) conversation.subject = taskId;
  },

  task_claimed({ agent }, { taskId }) {
    agent.chargeTo = taskId;
    if (agent.conversation) agent.conversation.subject = taskId;
  },

  task_handed_in({ agent: { conversation }, lastTick }) {
    if (conversation) Object.assign(conversation, { activeFiles: [], finishedTick: lastTick });
  },

  teammate_messaged: ({ agent }) => void (agent.teammateMessages += 1),
};
