// Forgejo has the same API.
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { PullLink } from '../../core/forge/sightings.ts';
import type { MergeOrder, PullOrder } from '../../ports/forge.ts';
import { checkOfStatus } from '../checks.ts';
import { linkOf, linkSchema, text } from '../dialect.ts';
import type { Dialect, Look, Pull, RawRemark } from '../dialect.ts';
import { complaintIn } from '../exchange.ts';
import { commentSchema, isInForce, remarksOfReview, reviewSchema } from '../remarks.ts';
import { REPO, type RepositoryApi } from '../repository-api.ts';
import { examineToken, mayWrite } from './access.ts';
import { meetsProtection } from './protection.ts';

const NEWEST_PULLS = 20;

/** `label` is the branch's name, and stays so once the branch is deleted. */
const side = z.object({ label: z.string(), repo_id: z.number() });
const listedPull = linkSchema.extend({ state: z.string(), head: side, base: side });

const statuses = z
  .object({
    statuses: z
      .array(z.object({ context: z.string(), status: z.string(), description: text, target_url: text }))
      .nullish(),
  })
  .transform((page) => page.statuses ?? []);

const giteaReview = reviewSchema.extend({ dismissed: z.boolean(), official: z.boolean(), comments_count: z.int() });
type Review = z.output<typeof giteaReview>;

/** `position` is a line of the new file, or zero for a line that was removed. */
const lineComments = z.array(commentSchema.extend({ path: z.string(), position: z.int() }));

const refs = z.array(z.object({ ref: z.string(), object: z.object({ sha: z.string() }) }));

/** In order of preference, each with the setting that allows it. */
const METHODS = [
  ['squash', 'allow_squash_merge'],
  ['merge', 'allow_merge_commits'],
  ['rebase', 'allow_rebase'],
  ['rebase-merge', 'allow_rebase_explicit'],
  ['fast-forward-only', 'allow_fast_forward_only_merge'],
] as const;

export class Gitea implements Dialect {
  readonly issueFilter = { type: 'issues' };
  /** Only an admin can read the rule that wants a branch up to date, so it is learnt from a refusal. */
  readonly #headsBehind = new LRUCache<string, true>({ max: 200 });

  constructor(private readonly api: RepositoryApi) {}

  examineToken(): Promise<string | null> {
    return examineToken(this.api);
  }

  async findPull({ branch, base }: PullOrder): Promise<PullLink | null> {
    const { api } = this;
    const exact = await api.find(listedPull, `${REPO}/pulls/{base}/{branch}`, { base, branch });
    if (exact?.state === 'open') return linkOf(exact);
    // Gitea cannot search by branch alone. One that someone has just given another base is among the newest.
    const newest = await api.find(z.array(listedPull), `${REPO}/pulls`, { state: 'all', limit: NEWEST_PULLS });
    const ours = newest?.filter((pull) => pull.head.label === branch && pull.head.repo_id === pull.base.repo_id);
    const pull = ours?.find(({ state }) => state === 'open') ?? exact ?? ours?.[0];
    return pull ? linkOf(pull) : null;
  }

  async look(pull: Pull): Promise<Look> {
    const { api } = this;
    const { number, head } = pull;
    const checks = (await api.list(statuses, `${REPO}/commits/{ref}/status`, { ref: head.sha })).map((status) =>
      checkOfStatus({ ...status, state: status.status }, pull.html_url),
    );
    const reviews = (await api.list(z.array(giteaReview), `${REPO}/pulls/{number}/reviews`, { number })).filter(
      (review) => isInForce(review) && !review.dismissed,
    );
    const approvals = reviews.filter(({ state, official }) => state === 'APPROVED' && official).length;
    const readiness = await this.#readiness(pull, () => meetsProtection(api, pull.base.ref, checks, approvals));
    return { readiness, checks, remarks: await this.#remarks(pull, reviews) };
  }

  /** The pull request's `head` follows its branch even after the merge. This ref does not. */
  async mergedHead({ number, head }: Pull): Promise<string> {
    const found = await this.api.find(refs, `${REPO}/git/refs/pull/{number}/head`, { number });
    return found?.find(({ ref }) => ref === `refs/pull/${number}/head`)?.object.sha ?? head.sha;
  }

  /** Gitea keeps its protections even for an admin, unless it is sent `force_merge`. */
  async merge({ number }: Pull, { head, strategy, title, body }: MergeOrder): Promise<string | null> {
    const { api } = this;
    const settings = await api.get(z.record(z.string(), z.unknown()), REPO);
    const allowed = METHODS.filter(([, setting]) => settings[setting] === true).map(([method]) => method);
    const method = allowed.includes(strategy) ? strategy : allowed[0];
    if (!method) return 'The settings of the repository allow no way to merge.';
    const fields = { number, Do: method, head_commit_id: head, MergeTitleField: title, MergeMessageField: body };
    const reply = await api.send(`POST ${REPO}/pulls/{number}/merge`, fields);
    if (reply.status === 200) return null;
    if (![405, 409, 422].includes(reply.status)) throw api.refusal(reply);
    const reason = complaintIn(reply);
    if (/behind the base/i.test(reason)) this.#headsBehind.set(head, true);
    if (reason && !/try again later/i.test(reason)) return reason;
    return 'The branch conflicts with its base, or the forge is still checking it.';
  }

  mayWrite(login: string): Promise<boolean> {
    return mayWrite(this.api, login);
  }

  async #readiness({ draft, mergeable, head }: Pull, isAllowed: () => Promise<boolean>): Promise<Look['readiness']> {
    if (draft) return 'blocked';
    if (!mergeable) return 'conflicting';
    if (this.#headsBehind.has(head.sha)) return 'behind';
    return (await isAllowed()) ? 'ready' : 'blocked';
  }

  async #remarks({ number }: Pull, reviews: readonly Review[]): Promise<RawRemark[]> {
    const remarks: RawRemark[] = [];
    for (const review of reviews) {
      const path = `${REPO}/pulls/{number}/reviews/{id}/comments` as const;
      const comments =
        review.comments_count > 0 ? await this.api.get(lineComments, path, { number, id: review.id }) : [];
      remarks.push(
        ...remarksOfReview(
          review,
          comments.map((comment) => ({ ...comment, line: comment.position || null })),
        ),
      );
    }
    return remarks;
  }
}
