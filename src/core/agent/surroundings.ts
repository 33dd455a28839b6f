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

  worktree_made(draft, { warnings }) {
    const { agent } = draft;
    if (agent.worktree) agent.worktree.made = true;
    draft.warn('worktree', [agent.warnings.worktree ?? [], warnings].flat().join(' '));
  },

  worktree_updating({ agent: { worktree } }, { isUpdating }) {
    if (worktree) worktree.isUpdating = isUpdating;
  },

  worktree_prepared(draft, { taskId, warnings }) {
    if (draft.agent.worktree) draft.agent.worktree.workFor = taskId;
    draft.warn('worktree', warnings.join(' '));
  },

  submission_ended(draft, { leavesNoWork, isNews }) {
    const { agent } = draft;
    if (leavesNoWork && agent.worktree) agent.worktree.workFor = null;
    if (isNews) agent.tick = draft.nextTick();
  },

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

  teammate_messaged: ({ agent }) => void (agent.teammateMessages += 1),
};
