// The repository's hooks guard an agent's commits as they guard the user's.
import { isAbsolute, join, normalize, relative } from 'node:path/posix';
import { operationError } from '../core/errors.ts';
import { isWithin } from '../core/security.ts';
import { endOf, showControls } from '../core/text.ts';
import { isMachineTrouble } from '../core/trouble.ts';
import type { Worktree } from '../core/worktree.ts';
import { gitIn } from './environment.ts';
import { type Git, literal } from './git.ts';
import { copyFiles } from './included-files.ts';
import { named } from './phrases.ts';
import type { Repository } from './repository.ts';
import { withSnapshot } from './snapshot.ts';
import { REMOVE_FILES } from './undoing.ts';
import { untidy, type Work } from './work.ts';

const LOG_CHARACTERS = 3000;

/** What a shell says when the hook itself reads a script that is not there. */
const MISSING_SCRIPT = /pre-commit: (line )?\d+: .*No such file/;

const isFolder = async (git: Git, path: string): Promise<boolean> =>
  (await git.script(`look for ${path}`, 'if [ -d "$1" ]; then printf y; fi', [path])) !== '';

/** A hardened site overrides the setting, and its own value comes last. */
async function configuredHooks(git: Git): Promise<string | null> {
  const values = (await git.ask(['config', '--type=path', '--get-all', 'core.hooksPath']))?.split('\n') ?? [];
  return values.at(git.site.hardened ? -2 : -1) ?? null;
}

/** The hooks folder, from the top of a checkout, if the user's checkout has it and the worktree lacks it. */
async function missingHooks(git: Git, { repository, path }: Worktree): Promise<string | null> {
  const folder = await configuredHooks(git);
  if (!folder || isAbsolute(folder)) return null;
  return (await isFolder(git, join(repository, folder))) && !(await isFolder(git, join(path, folder))) ? folder : null;
}

/** Gives a new checkout the ignored files of the hooks folder, such as husky's. */
export async function copyHooks(user: Git, checkout: Git): Promise<void> {
  const folder = checkout.site.hardened ? null : await configuredHooks(checkout);
  if (!folder || isAbsolute(folder) || /^(\.|\.\.|\.git)(\/|$)/.test(normalize(folder))) return;
  const others = ['ls-files', '-z', '--others', '--exclude-standard'];
  const ignored = await user.fields([...others, '--ignored', '--', literal(folder)]);
  const failed = await copyFiles(
    user,
    checkout,
    ignored.map((path) => `./${path}`),
  );
  if (failed.length > 0) throw operationError(`The git hooks could not be copied to the worktree: ${named(failed)}.`);
  // A copy that is not ignored there would be merged as the agent's work.
  const exposed = (await checkout.fields([...others, '--', literal(folder)])).filter((path) => ignored.includes(path));
  await checkout.scriptOver(`remove the hooks from ${checkout.folder}`, REMOVE_FILES, exposed);
}

export async function hooksWarning({ git }: Repository, worktree: Worktree): Promise<string | null> {
  const folder = await missingHooks(git, worktree);
  if (!folder) return null;
  const remedy = git.site.hardened
    ? 'At this security level Muster does not copy it. Commit the hooks'
    : 'Commit that folder, or ignore it so that Muster can copy it';
  return `The git hooks in ${folder} are not in the worktree, so its commits skip them. ${remedy}.`;
}

/** Muster commits what an agent left uncommitted, so that meets the same hook. False if there was nothing to run. */
export async function runPreCommitHook(
  { repository: { site }, files, worktree, head, tip }: Work,
  warn: (warning: string | null) => void,
): Promise<boolean> {
  if (site.hardened || !files || tip === head) return false;
  // As under `git commit`, the hook finds its repository from the folder.
  const git = gitIn(site, worktree.path);
  const look = 'if [ -x "$(git rev-parse --git-path hooks/pre-commit)" ]; then printf y; fi';
  if (!(await git.script('look for hooks', look))) return false;
  const { code, stdout, stderr, timedOut } = await withSnapshot(files.checkout, worktree, (_, { env }) =>
    git.with({ GIT_INDEX_FILE: env.GIT_INDEX_FILE ?? '' }).attempt(['hook', 'run', 'pre-commit']),
  );
  if (code === 0) {
    warn(null);
    return true;
  }
  const log = timedOut ? 'It did not finish in time.' : showControls(endOf((stdout + stderr).trim(), LOG_CHARACTERS));
  if (code === 127 || MISSING_SCRIPT.test(log)) {
    warn(
      `The pre-commit hook cannot run in its worktree, so its uncommitted work went without. Have setup_command install what the hook needs: ${endOf(log, 300)}`,
    );
    return false;
  }
  const refusal = `The repository's pre-commit hook refuses the uncommitted work in ${worktree.path}:\n${log}\n`;
  throw isMachineTrouble(log) ? operationError(refusal) : untidy(`${refusal}Mend that, and commit the work.`);
}

/** An installer that an agent ran itself may have pointed the user's hooks into its worktree. Gives a note. */
export async function reclaimHooks({ git }: Repository, { path, repository }: Worktree): Promise<string[]> {
  const folder = await git.ask(['config', '--local', 'core.hooksPath']);
  if (!folder || !isWithin(folder, path)) return [];
  const own = join(repository, relative(path, folder));
  await git.run(['config', '--local', 'core.hooksPath', own]);
  return [`core.hooksPath had been pointed into the worktree, and now names ${own}.`];
}
