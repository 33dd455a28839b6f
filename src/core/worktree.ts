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

export type MergeStrategy = 'merge' | 'squash';

export interface Retry {
  failures: number;
  /** A merged tree that has passed the check already. */
  passedTree: string | null;
}

export interface Merge {
  state: 'checking' | 'merged' | 'conflict' | 'check_failed' | 'failed';
  strategy: MergeStrategy;
  at: number;
  commit: string | null;
  /** The base already had all of the agent's work. */
  wasEmpty?: boolean;
  conflicts: string[];
  /** What went wrong, and the end of the check's output. */
  error: string | null;
  log: string | null;
  byCaller?: boolean;
  /** It is to be tried again, or is such a try. */
  retry?: Retry;
  /** A caller was told `checking`, and is still owed the outcome. */
  awaited: boolean;
}

/** What is left of an agent that was deleted. */
export interface Remains {
  keptBranch: string | null;
  kept: string[];
}
