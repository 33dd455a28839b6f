// Where agents' work is kept apart, and how it reaches the base.
import type { SecurityLevel } from '../core/security.ts';
import type { MergeStrategy, Retry } from '../core/submission/submission.ts';
import type { Remains, Worktree } from '../core/worktree.ts';
import type { CheckResult } from './place.ts';

export interface WorktreeWish {
  root: string;
  path: string;
  branch: string;
  base?: string | undefined;
}

export interface ProposalOptions {
  strategy: MergeStrategy;
  message: string;
  /** Set if the merge would complete a task, which needs proof that the work is all there, or that there is none. */
  task?: { takenAt: number; isUnattended: boolean; wasAsked: boolean } | undefined;
}

export type Check = (directory: string) => Promise<CheckResult>;

export interface MergeOptions extends ProposalOptions {
  scratchPath: string;
  check?: Check | undefined;
  /** Set after an attempt that failed. Whatever stands in the way is then looked for before the check is run again. */
  retry?: Retry | undefined;
  /** Told of a merged tree that has passed the hook and the check. */
  onPassed?(tree: string): void;
  /** Throws to call the merge off. Asked around the reading of the work, and last of all before the base moves. */
  confirm?(stage: 'reading' | 'landing'): void;
  /** Runs the update of the agent's checkout, with the agent kept out, or skips it because the agent is at work. */
  whileIdle?: (update: () => Promise<void>) => Promise<void>;
  /** Told of what did not stop the merge: a checkout that could not follow, or a hook that could not run. */
  warn?: (warning: string | null, topic: 'worktree' | 'hook') => void;
}

export type MergeResult =
  /** With `withoutCheckout`, the agent's folder was gone, so only its commits could be merged. */
  | { outcome: 'merged' | 'nothing'; commit: string; withoutCheckout?: true }
  | { outcome: 'conflict'; conflicts: string[] }
  | { outcome: 'check_failed'; log: string };

export interface RemovalOptions {
  /** This agent's own folder for what no branch can hold. It is made only if there is something to keep. */
  rescueDir: string;
  readyAt: number;
  discard: boolean;
}

export interface Refreshed {
  shelvedOn: string | null;
  warning: string | null;
}

export interface Review {
  /** Newest first. `time` is in ISO 8601, in UTC. */
  commits: { commit: string; subject: string; author: string; time: string }[];
  /** A rename is a deletion and an addition. A binary file counts no lines. */
  files: { path: string; status: 'added' | 'modified' | 'deleted'; additions: number; deletions: number }[];
  diff: string;
  /** The files whose changes are too large to be in `diff`. */
  leftOut: string[];
  conflicts: string[];
  uncommitted: boolean;
}

/** Each method is safe to repeat after a crash at any point. */
export interface Landing {
  /** Settles where a worktree will be and what it starts from. It changes nothing. */
  plan(wish: WorktreeWish): Promise<{ worktree: Worktree; warnings: string[] }>;
  /** Gives warnings. */
  create(worktree: Worktree): Promise<string[]>;
  /** Puts back whatever Muster left half written there. */
  mend(worktree: Worktree): Promise<void>;
  /** Brings an idle agent's checkout up to its base. With `shelveAs`, unmerged work is first put on that branch. */
  refresh(worktree: Worktree, options: { shelveAs?: string | undefined }): Promise<Refreshed>;
  /** Warnings of what in the repository's set-up may get in the way. */
  habits(worktree: Worktree): Promise<string[]>;
  /** Throws a MusterError, whose details are `Findings`, if the work cannot be proposed or the base cannot move. */
  merge(worktree: Worktree, options: MergeOptions): Promise<MergeResult>;
  /** The commit with this message that has landed on the base since that time, if any. The worktree may be gone. */
  findLanded(worktree: Worktree, message: string, since: number): Promise<string | null>;
  review(worktree: Worktree, options: { path?: string | undefined }): Promise<Review>;
  changedFiles(worktree: Worktree): Promise<string[]>;
  /** A phrase for what the base lacks, or null if removing the worktree would lose nothing. */
  unmerged(worktree: Worktree): Promise<string | null>;
  /** Saves whatever would be lost, and only then removes the worktree. */
  remove(worktree: Worktree, options: RemovalOptions): Promise<Remains>;
}

/** At the higher levels, git must run nothing that an agent could have written. */
export type LandingAt = (level: SecurityLevel) => Landing;
