// What differs between the forges, and the shapes that they share.
import * as z from 'zod';
import type { OpenPull, PullLink, Remark } from '../core/forge/sightings.ts';
import type { MergeOrder, PullOrder } from '../ports/forge.ts';
import type { Check } from './checks.ts';

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

export const time = z.string().transform(Date.parse).pipe(z.number());

/** Gitea gives its built-in users, such as the one for Actions, negative ids. A deleted account may be null. */
export const authorSchema = z
  .object({ id: z.number(), login: z.string(), type: z.string().optional() })
  .nullish()
  .transform((user) => ({
    login: user?.login ?? 'ghost',
    isPerson: !!user && user.id > 0 && user.type?.toLowerCase() !== 'bot' && !user.login.endsWith('[bot]'),
  }));
export type Author = z.output<typeof authorSchema>;

export const linkSchema = z.object({ number: z.int(), html_url: z.string() });
export const linkOf = ({ number, html_url }: z.output<typeof linkSchema>): PullLink => ({ number, url: html_url });

export const pullSchema = linkSchema.extend({
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  merge_commit_sha: z.string().nullish(),
  draft: z.boolean().default(false),
  mergeable: z.boolean().nullable(),
  /** Only GitHub has it. */
  mergeable_state: z.string().default('unknown'),
  /** How many there are in the conversation. Gitea leaves out a zero. */
  comments: z.int().default(0),
  head: z.object({ sha: z.string() }),
  base: z.object({ ref: z.string() }),
});
export type Pull = z.output<typeof pullSchema>;

export const issueSchema = linkSchema.extend({
  title: z.string(),
  body: text,
  state: z.string(),
  user: authorSchema,
  labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).nullable(),
  pull_request: z.object({}).nullish(),
  /** Gitea has this for an issue that was imported from another forge. `user` is then not who wrote it. */
  original_author: text,
});
export type RawIssue = z.output<typeof issueSchema>;

export interface RawRemark extends Omit<Remark, 'author' | 'mayWrite'> {
  author: Author;
  at: number;
}

export interface Look {
  readiness: OpenPull['readiness'];
  checks: Check[];
  /** The reviews and their comments. */
  remarks: RawRemark[];
}

export interface Dialect {
  /** What a request for a list of issues has besides the label and the state. */
  readonly issueFilter: Record<string, string>;
  /** Throws if the token has fewer rights than its account. Gives what `doctor` should add about it, if anything. */
  examineToken(): Promise<string | null>;
  findPull(order: PullOrder): Promise<PullLink | null>;
  look(pull: Pull): Promise<Look>;
  /** The last commit of the branch that the merge took. */
  mergedHead(pull: Pull): Promise<string>;
  /** For an open pull request that is at the order's head. Gives null, or the reason why not. */
  merge(pull: Pull, order: MergeOrder): Promise<string | null>;
  /** Throws if it cannot find out for now. */
  mayWrite(login: string): Promise<boolean>;
}

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
