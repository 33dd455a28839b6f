import type { TaskId } from './task/task.ts';

/** An agent's own branch and folder. Paths are absolute, on the session's host. */
export interface Worktree {
  /** The top of the user's checkout, and the git folder that all its worktrees share. */
  repository: string;
  commonDir: string;
  /** The top of the agent's checkout, and the folder in it that corresponds to the session's root. */
  path: string;
  directory: string;
  branch: string;
  /** The local branch that it starts from and is merged into, and where that stood at the start. */
  base: string;
  baseCommit: string;
}

export interface AgentWorktree extends Worktree {
  /** It has been created. */
  made: boolean;
  /** When its set-up was over and Claude Code first ran in it. */
  readyAt: number | null;
  /** The task that any unmerged work in it was done for. */
  workFor: TaskId | null;
  /** Muster is changing its files, or has not yet put back a change that was cut short. Messages wait. */
  isUpdating?: boolean;
}

/** What is left of an agent that was deleted. */
export interface Remains {
  keptBranch: string | null;
  kept: string[];
}
