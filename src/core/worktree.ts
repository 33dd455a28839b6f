import type { TaskId } from './task/task.ts';

/** Where a worktree is on another machine than its session's, and the clone there that it belongs to. */
export interface Clone {
  repository: string;
  path: string;
}

/** An agent's own branch and folder. Paths are absolute, on the session's host. */
export interface Worktree {
  /** The top of the user's checkout, and the git folder that all its worktrees share. */
  repository: string;
  commonDir: string;
  /** The top of the agent's checkout, and the folder in it that corresponds to the session's root. */
  path: string;
  directory: string;
  branch: string;
  /** The branch that it starts from and is merged into, and where that stood at the start. */
  base: string;
  baseCommit: string;
  /** The remote whose `base` is meant. Without it, that is a local branch. */
  remote?: string | undefined;
  /** A commit that is safe elsewhere, such as work that has landed or is under review. A checkout of it is no work. */
  spare?: string | undefined;
  /** With this, nothing is at `path`, which then only names the worktree. */
  clone?: Clone | undefined;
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
  /** Its work has landed, and it has not been brought up to the base since. */
  isBehind?: boolean;
  /** It has another agent's work checked out, so nothing in it may land. */
  holdsReview?: boolean;
}

export const baseName = ({ base, remote }: Worktree): string => (remote ? `${remote}/${base}` : base);

/** What is left of an agent that was deleted. */
export interface Remains {
  keptBranch: string | null;
  kept: string[];
}
