import { counted } from '../core/text.ts';
import type { Worktree } from '../core/worktree.ts';
import { wantsSignatures } from './environment.ts';
import { branchRef, type GitSite } from './git.ts';
import { hooksWarning } from './hooks.ts';
import { openRepository, type Repository } from './repository.ts';

/** Where work in this worktree differs from the user's own, or starts from less than they may think. */
export async function habitWarnings(site: GitSite, worktree: Worktree): Promise<string[]> {
  const repository = await openRepository(site, worktree);
  const warnings = await Promise.all([
    behindWarning(repository, worktree),
    hooksWarning(repository, worktree),
    signingWarning(repository),
  ]);
  return warnings.filter((warning) => warning !== null);
}

async function behindWarning({ git }: Repository, { base, remote }: Worktree): Promise<string | null> {
  if (remote) return null;
  const line = await git.line(['for-each-ref', '--format=%(upstream:short) %(upstream:track)', branchRef(base)]);
  const [, upstream, behind] = /^(\S+) .*behind (\d+)/.exec(line) ?? [];
  if (!behind) return null;
  return `${base} is ${counted(Number(behind), 'commit')} behind ${upstream}, as last fetched, and work starts from ${base}. Pull it to start from the newer code.`;
}

async function signingWarning({ site, git }: Repository): Promise<string | null> {
  if (!site.hardened || !(await wantsSignatures(git))) return null;
  return 'Your commits are signed, but at this security level Muster runs no signing program, so its merges are not.';
}
