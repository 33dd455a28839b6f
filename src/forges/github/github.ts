import * as z from 'zod';
import type { PullLink } from '../../core/forge/sightings.ts';
import type { MergeOrder, PullOrder } from '../../ports/forge.ts';
import { linkOf, linkSchema } from '../dialect.ts';
import type { Dialect, Look, Pull, RawRemark } from '../dialect.ts';
import { commentSchema, isInForce, remarksOfReview, reviewSchema } from '../remarks.ts';
import { REPO, type RepositoryApi } from '../repository-api.ts';
import { GitHubChecks } from './checks.ts';
import { merge, readinessOf } from './merge.ts';

const side = z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullable() });
const listedPulls = z.array(linkSchema.extend({ state: z.string(), head: side, base: side }));

const lineComments = z.array(
  commentSchema.extend({
    pull_request_review_id: z.number().nullable(),
    path: z.string(),
    line: z.int().nullish(),
    original_line: z.int().nullish(),
    side: z.string().optional(),
  }),
);

export class GitHub implements Dialect {
  readonly issueFilter = { sort: 'created', direction: 'asc' };
  readonly #checks: GitHubChecks;

  constructor(private readonly api: RepositoryApi) {
    this.#checks = new GitHubChecks(api);
  }

  /** The repository's `permissions` are those of the account. A classic token may have fewer. */
  async examineToken(): Promise<null> {
    const reply = await this.api.send(`GET ${REPO}`);
    const { private: isPrivate } = this.api.read(z.object({ private: z.boolean() }), reply);
    const scopes = reply.headers['x-oauth-scopes']?.split(/[\s,]+/).filter(Boolean) ?? [];
    if (scopes.length === 0 || scopes.includes('repo') || (!isPrivate && scopes.includes('public_repo'))) return null;
    throw this.api.lackOfAccess(`The token's scopes (${scopes.join(', ')}) do not let it write to ${this.api.name}.`);
  }

  async findPull({ branch }: PullOrder): Promise<PullLink | null> {
    // The remote's URL may have an earlier name of the owner, which the filter would not know.
    const { owner } = await this.api.get(z.object({ owner: z.object({ login: z.string() }) }), REPO);
    const filter = { head: `${owner.login}:${branch}`, state: 'all' };
    const ours = (await this.api.list(listedPulls, `${REPO}/pulls`, filter)).filter(
      ({ head, base }) => head.ref === branch && head.repo?.id === base.repo?.id,
    );
    const pull = ours.find(({ state }) => state === 'open') ?? ours[0];
    return pull ? linkOf(pull) : null;
  }

  async look(pull: Pull): Promise<Look> {
    return { readiness: readinessOf(pull), checks: await this.#checks.on(pull), remarks: await this.#reviews(pull) };
  }

  mergedHead(pull: Pull): Promise<string> {
    return Promise.resolve(pull.head.sha);
  }

  merge(pull: Pull, order: MergeOrder): Promise<string | null> {
    return merge(this.api, pull, order);
  }

  /** `permission` gives a maintainer, or a custom role, as the basic role that it includes. */
  async mayWrite(login: string): Promise<boolean> {
    const path = `${REPO}/collaborators/{login}/permission` as const;
    const found = await this.api.find(z.object({ permission: z.string() }), path, { login });
    return found?.permission === 'admin' || found?.permission === 'write';
  }

  /** The reviews are read first, so that none is ever seen without its comments. */
  async #reviews({ number }: Pull): Promise<RawRemark[]> {
    const reviews = await this.api.list(z.array(reviewSchema), `${REPO}/pulls/{number}/reviews`, { number });
    if (!reviews.some(isInForce)) return [];
    const comments = (await this.api.list(lineComments, `${REPO}/pulls/{number}/comments`, { number })).map(
      // A line on the left is one that the branch has removed.
      (comment) => ({
        ...comment,
        line: comment.side === 'LEFT' ? null : (comment.line ?? comment.original_line ?? null),
      }),
    );
    return reviews.flatMap((review) =>
      remarksOfReview(
        review,
        comments.filter(({ pull_request_review_id }) => pull_request_review_id === review.id),
      ),
    );
  }
}
