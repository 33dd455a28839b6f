// Where agents' work is kept apart, and how it reaches the base.
import type { SecurityLevel } from '../core/security.ts';
import type { MergeStrategy, Offer } from '../core/submission/submission.ts';
import type { Clone, Remains, Worktree } from '../core/worktree.ts';

export interface WorktreeWish {
  root: string;
  path: string;
  branch: string;
  base?: string | undefined;
  remote?: string | undefined;
}

export interface OfferOptions {
  /** For the commit of what is uncommitted. Without it, the commit is named after its files. */
  message: string | null;
  /** Set if it would complete a task, which needs proof that the work is all there, or that there is none. */
  task?: { takenAt: number; isUnattended: boolean; wasAsked: boolean; landsAs: string } | undefined;
  /** Work that conflicts with the base is fixed all the same, so that it can be reviewed. */
  keepsConflicts?: boolean;
  /** Work of another revision is refused. */
  revision?: string | undefined;
  /** Throws to call it off. Asked before and after the files are read. */
  confirm?(): void;
  /** Told of a hook that could not run, and of one that could. */
  warn?(warning: string | null): void;
}

export interface Conflict {
  paths: string[];
  /** The base's commits that changed those paths, newest first. */
  commits: { commit: string; subject: string }[];
}

/** `landedAs` is the commit with which an earlier release has landed the task already. */
export type OfferResult = { offer: Offer; landedAs: string | null } | { conflict: Conflict };

export interface Entry {
  /** Its author's. */
  worktree: Worktree;
  offer: Offer;
  strategy: MergeStrategy;
  message: string;
  landingAs: string | null;
  /** Whatever would stop it landing is looked for now, and not after a check. */
  looksAhead: boolean;
}

export type Placing =
  | { type: 'stacked'; commit: string; tree: string }
  /** An earlier attempt got as far as moving the base. */
  | { type: 'landed'; commit: string }
  /** The base has all of it. */
  | { type: 'empty' }
  /** It clashes with an entry before it, which may yet fail. */
  | { type: 'later' }
  | { type: 'conflict'; conflict: Conflict }
  | { type: 'obstructed'; error: string };

export interface Stack {
  base: string;
  /** One for each entry. Each that is `stacked` is on top of the one before. */
  placings: Placing[];
}

export type Layer = Entry & { commit: string; tree: string };

export interface CheckoutOrder {
  path: string;
  commit: string;
  /** What the set-up depends on. Null if it has to run every time. */
  setup: { command: string; inputs: readonly string[] } | null;
  /** Throws to call it off. */
  confirm?(): void;
}

export interface CheckCheckout {
  /** The folder that corresponds to the session's root. */
  directory: string;
  warnings: string[];
  isSetUp: boolean;
  /** Call it when the set-up has succeeded. What that has made is then kept for the next check. */
  keepSetup(this: void): Promise<void>;
}

export interface RefreshOptions {
  /** Unmerged work is first put on this branch. */
  shelveAs?: string | undefined;
  /** A commit or a branch to go to, in place of the base. It needs `shelveAs`. */
  start?: string | undefined;
}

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
  revision: string;
}

/** Each method is safe to repeat after a crash at any point. */
export interface Landing {
  /** Settles where a worktree will be and what it starts from. It changes nothing. */
  plan(wish: WorktreeWish): Promise<{ worktree: Worktree; warnings: string[] }>;
  /** Where in that folder of another machine the worktree would be, and the agent's own folder in it. */
  placeClone(worktree: Worktree, folder: string): { clone: Clone; directory: string };
  /** For an agent on another machine. Its files are there, and all that is to be kept or landed comes back here. */
  withClone(away: () => Promise<Landing>): Landing;
  /** Has the agent's git know the base as it is now, and these refs. Only a clone would not. */
  share(worktree: Worktree, refs: readonly string[]): Promise<void>;
  /** Gives warnings. */
  create(worktree: Worktree): Promise<string[]>;
  /** Puts back whatever Muster left half written there. */
  mend(worktree: Worktree): Promise<void>;
  /** Brings an idle agent's checkout up to its base. */
  refresh(worktree: Worktree, options: RefreshOptions): Promise<Refreshed>;
  /** The same, but only if the checkout has no unmerged work. Gives a warning. */
  follow(worktree: Worktree): Promise<string | null>;
  /** Warnings of what in the repository's set-up may get in the way. */
  habits(worktree: Worktree): Promise<string[]>;

  /**
   * Commits an agent's work on its branch. A MusterError's details say `untidy` if the agent can mend the cause, and
   * also `asks` if it is only to be asked about work outside its branch.
   */
  offer(worktree: Worktree, options: OfferOptions): Promise<OfferResult>;
  /** A commit that has the offer's files, but the base's version of those that `isWithheld` names. */
  withhold(
    worktree: Worktree,
    offer: Offer,
    isWithheld: (path: string) => boolean,
  ): Promise<{ commit: string; paths: string[] }>;
  /** Merges the entries onto their base, one after the other. No branch moves. */
  stack(entries: readonly [Entry, ...Entry[]]): Promise<Stack>;
  /** Gives the check a clean checkout of a commit. The folder is kept for the next check. */
  checkOut(worktree: Worktree, order: CheckoutOrder): Promise<CheckCheckout>;
  removeCheckout(worktree: Worktree, path: string): Promise<void>;
  /**
   * Moves a local base to the last layer. `beforeMove` is given each layer's commit as it will land, and throws to call
   * that off. Gives those commits, or null if the base is no longer at `base`.
   */
  land(
    base: string,
    layers: readonly [Layer, ...Layer[]],
    beforeMove: (commits: string[]) => void,
  ): Promise<string[] | null>;
  /** It first puts back what a landing that was cut short had written. The worktree may be gone. */
  hasLanded(worktree: Worktree, commit: string): Promise<boolean>;
  /** Notes that this commit on the base has the offer, which git cannot tell if the forge squashed or rebased it. */
  recordSquash(worktree: Worktree, offer: Offer, commit: string): Promise<void>;
  /** Deletes the branch if it has nothing that this commit or branch lacks. False if it stays. */
  dropShelf(worktree: Worktree, branch: string, commit: string): Promise<boolean>;

  /** The remote that the checkout at `root` follows. Throws if it has none. */
  findRemote(root: string): Promise<{ remote: string; url: string }>;
  /** Brings the remote's base up to date here, and the other branch too if the remote has it. Gives that one's commit. */
  fetch(worktree: Worktree, branch?: string): Promise<string | null>;
  /** It never forces. False if the remote's branch has commits that this one lacks. */
  push(worktree: Worktree, commit: string, branch: string): Promise<boolean>;
  /** Throws if the remote would let nothing be pushed. It sends nothing. */
  rehearsePush(root: string, remote: string): Promise<void>;

  /** Of the offer, or else of what the checkout has now. */
  review(worktree: Worktree, options: { path?: string | undefined; offer?: Offer | undefined }): Promise<Review>;
  /** The branch, the uncommitted files and the last commits, in a few lines. Null if the folder is in no repository. */
  describe(folder: string): Promise<string | null>;
  changedFiles(worktree: Worktree): Promise<string[]>;
  /** A phrase for what the base lacks, or null if removing the worktree would lose nothing. */
  unmerged(worktree: Worktree): Promise<string | null>;
  /** Saves whatever would be lost, and only then removes the worktree. */
  remove(worktree: Worktree, options: RemovalOptions): Promise<Remains>;
}

/** At the higher levels, git must run nothing that an agent could have written. */
export type LandingAt = (level: SecurityLevel) => Landing;
