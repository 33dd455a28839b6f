// The service that holds a repository's pull requests and issues.
import type { ForgeAddress } from '../core/forge/remote.ts';
import type { Issue, PullLink, PullSighting } from '../core/forge/sightings.ts';
import type { MergeStrategy } from '../core/submission/submission.ts';

export interface PullOrder {
  branch: string;
  base: string;
  title: string;
  body: string;
}

export interface MergeOrder {
  /** The forge refuses if the branch is no longer at this commit. */
  head: string;
  /** If the repository does not allow it, one that it allows is used. */
  strategy: MergeStrategy;
  title: string;
  body: string;
}

/**
 * One repository on a forge. Any method throws a MusterError that names its cause and remedy, and never holds the
 * token. For a rate limit that is `RateLimited`.
 */
export interface Forge {
  /** Throws unless the token works and may write to the repository. Gives a line for `doctor`. */
  verify(): Promise<string>;
  /** Gives the branch's pull request, in whatever state, and opens one only if it has never had one. */
  openPull(order: PullOrder): Promise<PullLink>;
  readPull(number: number): Promise<PullSighting>;
  /** Gives null once it is merged, or else the forge's reason. It overrides no rule. */
  mergePull(number: number, order: MergeOrder): Promise<string | null>;
  /** The open issues with a label, oldest first, or those with these numbers. A pull request is no issue. */
  listIssues(which: { label: string } | { numbers: readonly number[] }): Promise<Issue[]>;
}

/** It reaches nothing by itself. The methods throw if the settings have no such forge. */
export type Forges = (address: ForgeAddress) => Forge;
