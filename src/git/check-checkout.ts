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

/** It holds a digest of what the last set-up depended on, and then the files and folders that it left. */
const setupRecord = ({ gitDir }: Checkout): string => `${gitDir}/muster-setup`;

// A check that was killed leaves its locks, and its git folder pointing at a copy of the settings.
const RECOVER = 'echo ../.. >"$1/commondir"; cd "$1"; rm -rf index.lock HEAD.lock MERGE_HEAD rebase-merge rebase-apply';

const SWITCH = `
git read-tree --reset -u "$1"; git update-ref --no-deref HEAD "$1"
if [ -f .gitmodules ]; then git submodule --quiet foreach --recursive 'git reset -q --hard && git clean -qffd'; fi`;

const ERASE = 'for path; do rm -rf "./$path" 2>/dev/null || { chmod -R u+rwX "./$path"; rm -rf "./$path"; }; done';

const untrackedIn = (git: Git): Promise<string[]> => git.fields(['ls-files', '-z', '--others', '--directory']);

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
    return {
      directory: directoryIn(path, worktree),
      warnings,
      isSetUp: kept?.isSetUp ?? false,
      async keepSetup() {
        if (!digest) return;
        await site.host.writeFiles({
          [setupRecord(checkout)]: asInput([digest, ...(await untrackedIn(checkout.git))]),
        });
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
  const covers = (outer: string, inner: string) => inner === outer || (outer.endsWith('/') && inner.startsWith(outer));
  const isSetUp = digest === lastDigest && made.every((own) => untracked.some((other) => covers(other, own)));
  if (!isSetUp && record) await repository.site.host.remove(setupRecord(checkout));
  const stray = untracked.filter((other) => !isSetUp || !made.some((own) => covers(other, own)));
  await git.scriptOver(`clean ${path}`, ERASE, stray);
  return { checkout, digest, isSetUp, warnings: await furnish(repository, worktree, checkout) };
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
