import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { operationError, validationError } from '../core/errors.ts';
import type { Issue, PullLink, PullSighting, Remark } from '../core/forge/sightings.ts';
import { Serial } from '../core/serial.ts';
import { counted, startOf } from '../core/text.ts';
import type { Forge, MergeOrder, PullOrder } from '../ports/forge.ts';
import { tally } from './checks.ts';
import { issueSchema, linkOf, linkSchema, pullSchema, sameName } from './dialect.ts';
import type { Author, Dialect, Pull, RawIssue, RawRemark } from './dialect.ts';
import { complaintIn } from './exchange.ts';
import { commentSchema, remarkOfComment } from './remarks.ts';
import { REPO, type RepositoryApi } from './repository-api.ts';

const MOST_ISSUES = 1000;
const ACCESS_FRESH_MS = 60_000;
/** Within what both forges take. */
const LONGEST_TITLE = 250;
const LONGEST_BODY = 65_000;

const repositorySchema = z.object({
  archived: z.boolean().default(false),
  has_pull_requests: z.boolean().default(true),
  permissions: z.object({ push: z.boolean() }).optional(),
});

const trackerSchema = z.object({ html_url: z.string(), has_issues: z.boolean().default(true) });

/** What is the same on every forge. */
export class Repository implements Forge {
  readonly #openings = new Serial<string>();
  readonly #access = new LRUCache<string, boolean>({ max: 1000, ttl: ACCESS_FRESH_MS });

  constructor(
    private readonly api: RepositoryApi,
    private readonly dialect: Dialect,
  ) {}

  async verify(): Promise<string> {
    await this.#requireWriteAccess();
    return [`The token may write to ${this.api.name}.`, await this.dialect.examineToken()].filter(Boolean).join(' ');
  }

  /** Gitea looks for a duplicate and then adds, with no lock, so two requests at once could both succeed. */
  openPull(order: PullOrder): Promise<PullLink> {
    return this.#openings.run(order.branch, async () => (await this.dialect.findPull(order)) ?? this.#open(order));
  }

  async readPull(number: number): Promise<PullSighting> {
    const { api, dialect } = this;
    const pull = await this.#pull(number);
    if (pull.merged) {
      if (!pull.merge_commit_sha) {
        throw operationError(
          `#${number} of ${api.name} is merged, but the forge names no commit yet. Try again later.`,
        );
      }
      return {
        state: 'merged',
        base: pull.base.ref,
        head: await dialect.mergedHead(pull),
        commit: pull.merge_commit_sha,
      };
    }
    if (pull.state === 'closed') return { state: 'closed' };
    const { readiness, checks, remarks } = await dialect.look(pull);
    const conversation =
      pull.comments > 0 ? await api.list(z.array(commentSchema), `${REPO}/issues/{number}/comments`, { number }) : [];
    return {
      state: 'open',
      base: pull.base.ref,
      head: pull.head.sha,
      readiness,
      checks: tally(checks),
      remarks: await this.#withAccess([...remarks, ...conversation.map(remarkOfComment)]),
    };
  }

  async mergePull(number: number, order: MergeOrder): Promise<string | null> {
    const pull = await this.#pull(number);
    if (pull.merged) return null;
    if (pull.state === 'closed') return 'The pull request is closed.';
    if (pull.head.sha !== order.head) return `Its branch is now at ${pull.head.sha}, and not at ${order.head}.`;
    if (pull.draft) return 'The pull request is a draft.';
    const reason = await this.dialect.merge(pull, order);
    // The refusal may mean that someone else merged it first.
    return reason === null || (await this.#pull(number)).merged ? null : reason;
  }

  async listIssues(which: { label: string } | { numbers: readonly number[] }): Promise<Issue[]> {
    const { html_url: home, has_issues } = await this.api.get(trackerSchema, REPO);
    if (!has_issues) throw validationError(`${this.api.name} has issues turned off. Turn them on in its settings.`);
    const found = await ('label' in which ? this.#labelled(which.label) : this.#numbered(which.numbers, home));
    const issues: Issue[] = [];
    for (const { number, html_url: url, title, body, state, user, original_author } of found) {
      const mayWrite = !original_author && (await this.#mayWrite(user));
      issues.push({
        number,
        url,
        title,
        body,
        isOpen: state === 'open',
        author: original_author || user.login,
        mayWrite,
      });
    }
    return issues;
  }

  async #requireWriteAccess(): Promise<void> {
    const { api } = this;
    const { archived, has_pull_requests, permissions } = await api.get(repositorySchema, REPO);
    if (archived) throw operationError(`${api.name} is archived, so nobody may write to it. Unarchive it first.`);
    if (!permissions?.push) {
      throw api.lackOfAccess(`The token may read ${api.name}, but not write to it. Give its account write access.`);
    }
    if (!has_pull_requests)
      throw operationError(`${api.name} has pull requests turned off. Turn them on in its settings.`);
  }

  async #open(order: PullOrder): Promise<PullLink> {
    const { api } = this;
    const { branch, base } = order;
    const text = { title: startOf(order.title, LONGEST_TITLE), body: startOf(order.body, LONGEST_BODY) };
    const reply = await api.send(`POST ${REPO}/pulls`, { head: branch, base, ...text });
    if (reply.status < 300) return linkOf(api.read(linkSchema, reply));
    // A request of an earlier daemon may have arrived since the search.
    const opened = await this.dialect.findPull(order);
    if (opened) return opened;
    await this.#requireWriteAccess();
    if (reply.status === 403) throw api.refusal(reply);
    throw operationError(
      `${api.name} refused a pull request from ${branch} into ${base} (${complaintIn(reply) || reply.status}). ` +
        'Check that both branches are there, and that they differ.',
    );
  }

  async #pull(number: number): Promise<Pull> {
    const { api } = this;
    const pull = await api.find(pullSchema, `${REPO}/pulls/{number}`, { number });
    if (pull) return pull;
    await this.#requireWriteAccess();
    throw api.lackOfAccess(`${api.name} has no pull request #${number}. It was deleted, or the token may not see it.`);
  }

  async #labelled(label: string): Promise<RawIssue[]> {
    // Both forges read a comma as the start of another label, and no label as any.
    if (!label.trim() || label.includes(',')) {
      throw validationError("Give one label, with no comma in it, or else the issues' numbers.");
    }
    // Gitea drops the filter if the label is not one of the repository's own, and GitHub lists pull requests too.
    const isWanted = ({ labels, pull_request }: RawIssue) =>
      !pull_request && labels?.some((name) => sameName(name, label));
    const isEnough = (listed: RawIssue[]) => listed.filter(isWanted).length > MOST_ISSUES;
    const filter = { labels: label, state: 'open', ...this.dialect.issueFilter };
    const issues = (await this.api.list(z.array(issueSchema), `${REPO}/issues`, filter, isEnough)).filter(isWanted);
    if (issues.length > MOST_ISSUES) {
      throw validationError(
        `${this.api.name} has over ${counted(MOST_ISSUES, 'open issue')} with the label "${label}". Use a narrower label, or give their numbers.`,
      );
    }
    // An issue that is opened between two pages pushes one onto both.
    return [...new Map(issues.map((issue) => [issue.number, issue])).values()].toSorted((a, b) => a.number - b.number);
  }

  async #numbered(numbers: readonly number[], home: string): Promise<RawIssue[]> {
    const { api } = this;
    const issues: RawIssue[] = [];
    for (const number of new Set(numbers)) {
      const issue = await api.find(issueSchema, `${REPO}/issues/{number}`, { number }, [404, 410]);
      // GitHub redirects to an issue that was moved, and there its number and its author's rights mean something else.
      if (!issue?.html_url.startsWith(`${home}/`))
        throw validationError(`${api.name} has no issue #${number}. Check the number.`);
      if (issue.pull_request)
        throw validationError(`#${number} of ${api.name} is a pull request, and not an issue. Leave it out.`);
      issues.push(issue);
    }
    return issues;
  }

  async #withAccess(raw: readonly RawRemark[]): Promise<Remark[]> {
    const remarks: Remark[] = [];
    for (const { at: _, author, ...remark } of raw.toSorted((a, b) => a.at - b.at)) {
      remarks.push({ ...remark, author: author.login, mayWrite: await this.#mayWrite(author) });
    }
    return remarks;
  }

  async #mayWrite({ login, isPerson }: Author): Promise<boolean> {
    if (!isPerson) return false;
    const known = this.#access.get(login);
    if (known !== undefined) return known;
    const mayWrite = await this.dialect.mayWrite(login);
    this.#access.set(login, mayWrite);
    return mayWrite;
  }
}
