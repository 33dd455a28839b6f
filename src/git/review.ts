import { isAbsolute, normalize, relative } from 'node:path/posix';
import { validationError } from '../core/errors.ts';
import type { Offer } from '../core/submission/submission.ts';
import type { Worktree } from '../core/worktree.ts';
import { MAX_OUTPUT_BYTES } from '../host/host.ts';
import type { Review } from '../ports/landing.ts';
import { compare, compareWithBase, EMPTY_REVISION, revisionOf } from './comparison.ts';
import { conflictsOf } from './conflicts.ts';
import { blobSizes } from './disk.ts';
import { baseRef, linesOf, literal, outputOf, type Git, type GitSite } from './git.ts';
import { readTip, tipOf } from './refs.ts';
import { openRepository } from './repository.ts';
import { changedEntries } from './tree-changes.ts';
import { readWorkInTurn, type Work } from './work.ts';

const DIFF = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];

/** A patch adds a sign to each line, which can double a file's size. */
const KEPT_BYTES = MAX_OUTPUT_BYTES / 4;
/** Each is an argument to git. */
const MOST_LEFT_OUT = 500;

/** What merging would bring to the base. Paths start at the top of the checkout. */
export async function reviewWork(
  site: GitSite,
  worktree: Worktree,
  { path, offer }: { path?: string | undefined; offer?: Offer | undefined } = {},
  read: () => Promise<Work> = () => readWorkInTurn(site, worktree),
): Promise<Review> {
  const filter = path ? [pathspecOf(worktree, path)] : [];
  const { git, trees, head, known, ...rest } = await (offer ? offered(site, worktree, offer) : read().then(loose));
  const [commits, files, patch] = await Promise.all([
    listCommits(git, head, known),
    listFiles(git, [...trees, '--', ...filter]),
    patchOf(git, trees, filter),
  ]);
  return { commits, files, ...patch, ...rest };
}

async function loose(work: Work) {
  const { repository, base, head, tip } = work;
  const difference = await compareWithBase(work);
  return {
    git: repository.git,
    trees: difference ? ([difference.mergeBase, tip.tree] as const) : ([base.commit, base.tree] as const),
    head: head.commit,
    known: difference?.known ?? [head.commit],
    conflicts: difference ? await conflictsOf(work, difference) : [],
    uncommitted: difference !== null && tip !== head,
    revision: difference ? revisionOf(difference.mergeBase, tip.tree) : EMPTY_REVISION,
  };
}

async function offered(site: GitSite, worktree: Worktree, offer: Offer) {
  const { git } = await openRepository(site, worktree);
  const base = await readTip(git, baseRef(worktree));
  const difference = base && (await compare(git, base, tipOf(offer), offer.shared));
  return {
    git,
    trees: [offer.mergeBase, offer.tree] as const,
    head: offer.commit,
    known: [offer.mergeBase],
    conflicts: difference?.conflicts ?? [],
    uncommitted: false,
    revision: offer.revision,
  };
}

/** A patch that is too large to hold is made again without its largest files. */
async function patchOf(git: Git, trees: readonly [string, string], filter: readonly string[]) {
  const command = [...DIFF, '--patch', '--find-renames', ...trees, '--', ...filter];
  const whole = await git.attempt(command);
  if (!whole.truncated) return { diff: outputOf('make the diff', whole), leftOut: [] };
  const changes = await changedEntries(git, ...trees, ...filter);
  const sizes = await blobSizes(
    git,
    changes.flatMap(({ before, after }) => [before?.id ?? 'none', after?.id ?? 'none']),
  );
  const bySize = changes
    .map(({ path }, index) => ({ path, size: (sizes[2 * index] ?? 0) + (sizes[2 * index + 1] ?? 0) }))
    .toSorted((a, b) => a.size - b.size);
  let total = 0;
  const leftOut = bySize
    .filter(({ size }) => (total += size) > KEPT_BYTES)
    .map(({ path }) => path)
    .toReversed();
  const rest =
    leftOut.length <= MOST_LEFT_OUT &&
    (await git.attempt([...command, ...leftOut.map((path) => `:(exclude,literal)${path}`)]));
  if (rest && !rest.truncated) return { diff: outputOf('make the diff', rest), leftOut };
  return { diff: '', leftOut: bySize.map(({ path }) => path).toReversed() };
}

export async function changedFiles(site: GitSite, worktree: Worktree): Promise<string[]> {
  const work = await readWorkInTurn(site, worktree);
  return (await compareWithBase(work))?.paths ?? [];
}

function pathspecOf(worktree: Worktree, path: string): string {
  const inside = normalize(isAbsolute(path) ? relative(worktree.path, path) : path);
  if (`${inside}/`.startsWith('../') || path.includes('\0'))
    throw validationError(`"${path}" is not in the worktree. Give a path from the top of the repository.`);
  return literal(inside);
}

async function listCommits(git: Git, head: string, known: readonly string[]): Promise<Review['commits']> {
  const format = '--format=%H%x00%at%x00%an%x00%s';
  const output = await git.run(['rev-list', '--no-commit-header', format, head, '--not', ...known, '--']);
  return linesOf(output).map((line) => {
    const [commit = '', seconds, author = '', subject = ''] = line.split('\0');
    return { commit, subject, author, time: new Date(Number(seconds) * 1000).toJSON() ?? '' };
  });
}

async function listFiles(git: Git, range: readonly string[]): Promise<Review['files']> {
  // Each file has two fields of raw output, and after all of those comes one field of counts for each.
  const fields = await git.fields([...DIFF, '-z', '--raw', '--numstat', ...range]);
  const count = fields.length / 3;
  return fields.slice(2 * count).map((counts, index) => {
    const [summary = '', path = ''] = fields.slice(2 * index, 2 * index + 2);
    const [additions = 0, deletions = 0] = counts.split('\t', 2).map((lines) => Number(lines) || 0);
    const status = summary.endsWith('A') ? 'added' : summary.endsWith('D') ? 'deleted' : 'modified';
    return { path, status, additions, deletions };
  });
}
