// The checkout in which a session's check runs. It is kept between checks, so that a set-up can be too.
import { createHash } from 'node:crypto';
import { join, relative } from 'node:path/posix';
import { MusterError } from '../core/errors.ts';
import { mayBeHalfDone } from '../core/passing-errors.ts';
import type { Worktree } from '../core/worktree.ts';
import type { CheckCheckout, CheckoutOrder } from '../ports/landing.ts';
import { asInput, fieldsOf, type Git, type GitSite } from './git.ts';
import { directoryIn, furnish, populate } from './populate.ts';
import { inChangeQueue } from './queues.ts';
import { dismantle, locate, openCheckout, openRepository, type Checkout, type Repository } from './repository.ts';
import { fillSubmodules } from './submodules.ts';

/** It holds a digest of what the last set-up depended on, and then the files and folders that it left. */
const setupRecord = ({ gitDir }: Checkout): string => `${gitDir}/muster-setup`;

// A check that was killed leaves its locks, and its git folder pointing at a copy of the settings.
const RECOVER = 'echo ../.. >"$1/commondir"; cd "$1"; rm -rf index.lock HEAD.lock MERGE_HEAD rebase-merge rebase-apply';

const SWITCH = `
git read-tree --reset -u "$1"; git update-ref --no-deref HEAD "$1"
if [ -f .gitmodules ]; then git submodule --quiet foreach --recursive 'git reset -q --hard && git clean -qffd'; fi`;

const ERASE = 'for path; do rm -rf "./$path" 2>/dev/null || { chmod -R u+rwX "./$path"; rm -rf "./$path"; }; done';

const CLEAN_SUBMODULES = "if [ -f .gitmodules ]; then git submodule --quiet foreach --recursive 'git clean -qffdx'; fi";

const PRINT_NEWER = 'find "$@" ! -type d -newer "$RECORD" -print0';

/** Each file, and also each outermost folder, which ends in a slash. */
async function untrackedIn(git: Git): Promise<{ outermost: string[]; all: Set<string> }> {
  const list = ['ls-files', '-z', '--others'];
  const [outermost, files] = await Promise.all([git.fields([...list, '--directory']), git.fields(list)]);
  return { outermost, all: new Set([...outermost, ...files]) };
}

export function checkOut(site: GitSite, worktree: Worktree, order: CheckoutOrder): Promise<CheckCheckout> {
  return inChangeQueue(site, worktree, async () => {
    order.confirm?.();
    const repository = await openRepository(site, worktree);
    const { path, commit } = order;
    const kept = await reuse(repository, worktree, order).catch((error: unknown) => {
      if (!(error instanceof MusterError) || mayBeHalfDone(error)) throw error;
      // Whatever a check did to it, a new checkout mends that.
      return null;
    });
    if (!kept) await dismantle(site, await locate(site, repository.commonDir, path));
    const { checkout, warnings } = kept ?? (await populate(repository, worktree, path, { commit }));
    const digest = kept ? kept.digest : await digestOf(checkout.git, worktree, order);
    const isDue = digest !== null && !kept?.isSetUp;
    // The empty record marks the time before the set-up.
    if (isDue) await site.host.writeFiles({ [setupRecord(checkout)]: '' });
    // These are copies of the user's files, which are made anew for each check.
    const copies = isDue ? (await untrackedIn(checkout.git)).all : new Set<string>();
    return {
      directory: directoryIn(path, worktree),
      warnings,
      isSetUp: kept?.isSetUp ?? false,
      async keepSetup() {
        if (!isDue) return;
        const { outermost, all } = await untrackedIn(checkout.git);
        if (await wasChanged(checkout, outermost, copies)) return;
        const made = [...all].filter((entry) => !copies.has(entry));
        await site.host.writeFiles({ [setupRecord(checkout)]: asInput([digest, ...made]) });
      },
    };
  });
}

async function reuse(repository: Repository, worktree: Worktree, order: CheckoutOrder) {
  const { path } = order;
  const { exists, gitDir, hasIndex, linksBack } = await locate(repository.site, repository.commonDir, path);
  if (!exists || !gitDir || !hasIndex || !linksBack) return null;
  await repository.git.script(`repair ${gitDir}`, RECOVER, [gitDir]);
  const checkout = await openCheckout(repository, path, gitDir);
  const { git } = checkout;
  await git.script(`update ${path}`, SWITCH, [order.commit]);
  const [digest, record, untracked] = await Promise.all([
    digestOf(git, worktree, order),
    git.script('read the record of the set-up', '[ ! -f "$1" ] || cat "$1"', [setupRecord(checkout)]),
    untrackedIn(git),
  ]);
  const [lastDigest, ...made] = fieldsOf(record);
  const own = new Set(made);
  const isSetUp =
    digest === lastDigest &&
    made.every((entry) => untracked.all.has(entry)) &&
    !(await wasChanged(checkout, untracked.outermost, own));
  if (!isSetUp && record) await repository.site.host.remove(setupRecord(checkout));
  const holdsOwn = (entry: string) =>
    own.has(entry) || (entry.endsWith('/') && made.some((each) => each.startsWith(entry)));
  const stray = isSetUp ? [...untracked.all].filter((entry) => !holdsOwn(entry)) : untracked.outermost;
  await git.scriptOver(`clean ${path}`, ERASE, stray);
  if (!isSetUp) await git.script(`clean the submodules of ${path}`, CLEAN_SUBMODULES);
  // A submodule that cannot be updated would be checked at its old commit.
  if (!git.site.hardened && (await fillSubmodules(git)).length > 0) return null;
  return { checkout, digest, isSetUp, warnings: await furnish(repository, worktree, checkout) };
}

/** Whether any of these files was written after the record. */
async function wasChanged(checkout: Checkout, within: readonly string[], files: ReadonlySet<string>): Promise<boolean> {
  const starts = within.map((path) => `./${path.replace(/\/$/, '')}`);
  const finder = checkout.git.with({ RECORD: setupRecord(checkout) });
  const newer = await finder.scriptOver('look for changed files', PRINT_NEWER, starts);
  return newer.some((path) => files.has(path.slice('./'.length)));
}

/** Null if the set-up has to run every time. A pattern that matches nothing is likely a slip, so it counts as that. */
async function digestOf(git: Git, worktree: Worktree, { setup }: CheckoutOrder): Promise<string | null> {
  if (!setup) return null;
  const prefix = relative(worktree.path, worktree.directory).replaceAll(/[*?[\\]/g, String.raw`\$&`);
  const patterns = setup.inputs.map((pattern) => `:(glob)${join(prefix, pattern)}`);
  const { code, stdout } = await git.attempt(['ls-files', '-z', '--stage', '--error-unmatch', '--', ...patterns]);
  return code === 0 ? createHash('sha256').update(`${setup.command}\0${stdout}`).digest('hex') : null;
}

export const removeCheckout = (site: GitSite, worktree: Worktree, path: string): Promise<void> =>
  inChangeQueue(site, worktree, async () => dismantle(site, await locate(site, worktree.commonDir, path)));
