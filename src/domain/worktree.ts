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
