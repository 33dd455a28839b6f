// What a forge says of a pull request or an issue, in words that are the same for every forge.

export interface PullLink {
  number: number;
  url: string;
}

export interface FailedCheck {
  name: string;
  /** What the forge itself holds of the failure, such as a description and annotations. It may be empty. */
  summary: string;
  url: string | null;
}

/** A review's text, a comment on a line or one in the conversation. */
export interface Remark {
  /** Unique within its pull request, and the same at every look. */
  id: string;
  author: string;
  /** A person, not a bot, whom the forge shows to have write access to the repository. */
  mayWrite: boolean;
  /** The verdict of the review that it is, or is part of. Any other remark is a `comment`. */
  kind: 'changes_requested' | 'approval' | 'comment';
  body: string;
  path: string | null;
  line: number | null;
}

export interface OpenPull {
  state: 'open';
  /** The branch that it goes to, which anyone who may write can change. */
  base: string;
  head: string;
  /**
   * `ready`: nothing that the forge shows stands in the way. `blocked`: a rule or a draft does, even if this token could
   * override it. `behind`: the rules want the base merged in first. `conflicting` may also mean that the forge cannot
   * merge it for a reason that it does not give. `unknown`: the forge is still working it out.
   */
  readiness: 'ready' | 'blocked' | 'behind' | 'conflicting' | 'unknown';
  /** The latest result of each status and check run on `head`. */
  checks: { failed: FailedCheck[]; pending: number; passed: number };
  /** Oldest first. Reviews that are pending or dismissed are left out, with their comments. */
  remarks: Remark[];
}

export type PullSighting =
  | OpenPull
  /** `commit` is the one on the base: the merge, the squash, or the last of a rebase. */
  | { state: 'merged'; base: string; head: string; commit: string }
  | { state: 'closed' };

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  isOpen: boolean;
  author: string;
  /** As for a remark. */
  mayWrite: boolean;
}
