// An agent on another machine than its session has a worktree of a clone there, which that machine's agents share.
import { createHash } from 'node:crypto';
import { operationError } from '../core/errors.ts';
import type { Worktree } from '../core/worktree.ts';
import { readIfThere } from '../host/files.ts';
import { gitIn } from './environment.ts';
import { baseRef, branchRef, type GitSite } from './git.ts';
import { directoryIn } from './populate.ts';
import { inChangeQueue, inRemoteQueue } from './queues.ts';
import { dropShelf, holdersOf, ownRefs, readRefs, readTip, saveOnBranch, updateRefs, type Tip } from './refs.ts';
import { openRepository, type Repository } from './repository.ts';
import { requireObjectId, transfer } from './transfer.ts';

/** The same worktree as its own machine knows it. */
export function inClone(worktree: Worktree): Worktree {
  const { clone, ...rest } = worktree;
  if (!clone) throw operationError('Its worktree has not been made yet.');
  const { repository, path } = clone;
  return { ...rest, repository, commonDir: `${repository}/.git`, path, directory: directoryIn(path, worktree) };
}

/** Its own HEAD names no branch, so that every branch is free for a worktree, or to be moved. */
const INIT = `
mkdir -p "$1"; cd "$1"; git init -q --object-format="$2" --initial-branch=muster-clone
git config user.name "$3"; git config user.email "$4"`;

const ADD_SHALLOW = 'cat - "$1" 2>/dev/null | sort -u >"$1.new"; mv "$1.new" "$1"';

/** Call it in the clone's remote queue. */
export async function initClone({ git }: Repository, away: GitSite, worktree: Worktree): Promise<void> {
  const facts = await Promise.all([
    git.line(['rev-parse', '--show-object-format']),
    git.line(['config', 'user.name']),
    git.line(['config', 'user.email']),
  ]);
  const { repository } = inClone(worktree);
  await gitIn(away, '/').script(`make a clone in ${repository}`, INIT, [repository, ...facts]);
}

/** The session's repository, its clone, and one agent's worktree. */
export class Clone {
  readonly theirs: Worktree;

  private constructor(
    readonly home: Repository,
    readonly away: Repository,
    readonly worktree: Worktree,
  ) {
    this.theirs = inClone(worktree);
  }

  static async open(home: GitSite, away: GitSite, worktree: Worktree): Promise<Clone> {
    const [here, there] = await Promise.all([openRepository(home, worktree), openRepository(away, inClone(worktree))]);
    return new Clone(here, there, worktree);
  }

  inTurn<Result>(job: () => Promise<Result>): Promise<Result> {
    return inRemoteQueue(this.away.site, this.theirs, job);
  }

  /** Gives the clone the base as it is now, the record of this agent's last squash, and these commits and refs. */
  async update(commits: readonly string[] = [], refs: readonly string[] = []): Promise<void> {
    const { home, away, worktree, theirs } = this;
    const names = new Map([
      [baseRef(worktree), baseRef(theirs)],
      [ownRefs(worktree).landed, ownRefs(theirs).landed],
      // Git finds a branch of the session's there by its plain name, and it is taken for no work of the clone's own.
      ...refs.map((ref) => [ref, ref.replace(branchRef(''), 'refs/remotes/')] as const),
    ]);
    const sent = `refs/muster/sent/${baseRef(theirs)}`;
    const [ours, there] = await Promise.all([
      readRefs(home.git, [...names.keys()]),
      readRefs(away.git, [...names.values(), sent]),
    ]);
    const moves = [...names].flatMap(([source, ref]) => {
      const commit = ours.get(source)?.commit;
      return commit && commit !== there.get(ref)?.commit ? { ref, commit } : [];
    });
    const wanted = [...moves.map(({ commit }) => commit), ...commits];
    if (wanted.length === 0) return;
    const shallow = await readIfThere(home.site.host, `${home.commonDir}/shallow`);
    if (shallow) await away.git.script('mark a shallow history', ADD_SHALLOW, [`${away.commonDir}/shallow`], shallow);
    await transfer(home, away, {
      commits: wanted,
      known: ['refs/heads', 'refs/remotes', 'refs/muster'],
      isTrusted: true,
    });
    if (moves.length === 0) return;
    const newBase = moves.find(({ ref }) => ref === baseRef(theirs));
    const oldBase = there.get(baseRef(theirs));
    // An agent has committed on the base there.
    if (newBase && oldBase && oldBase.commit !== there.get(sent)?.commit)
      await saveOnBranch(away.git, 'on-the-base', oldBase);
    if (newBase) moves.push({ ...newBase, ref: sent });
    // A checkout whose branch moved under it would read as work that undoes the base's new commits.
    for (const { path } of worktree.remote ? [] : await holdersOf(away.git, worktree.base))
      await gitIn(away.site, path).run(['update-ref', '--no-deref', 'HEAD', 'HEAD']);
    await updateRefs(
      away.git,
      'update',
      moves.map(({ ref, commit }) => `update ${ref} ${commit}`),
    );
  }

  /** Gives the commit as the session's own repository reads it. It moves no ref. */
  async fetch(commit: string): Promise<Tip> {
    const { home, away, worktree } = this;
    // The clone may have an older base than any ref here has, and its own word only makes the pack smaller.
    const theirBase = (await readTip(away.git, baseRef(worktree)))?.commit;
    const known = [baseRef(worktree), branchRef(worktree.branch)];
    await transfer(away, home, { commits: [commit], known, alsoKnown: theirBase, isTrusted: false });
    const tip = await readTip(home.git, `${requireObjectId(commit)}^{commit}`);
    if (!tip) throw operationError(`The other machine's ${commit} is no commit.`);
    return tip;
  }

  /** The agent's own branch is the only one here that the other machine can move. Gives where the commit is. */
  moveOwnBranch(tip: Tip): Promise<string> {
    const { home, worktree } = this;
    const [ref, { made }] = [branchRef(worktree.branch), ownRefs(worktree)];
    return inChangeQueue(home.site, worktree, async () => {
      const refs = await readRefs(home.git, [ref, made]);
      const now = refs.get(ref)?.commit;
      if (now === tip.commit) return worktree.branch;
      // Someone here has committed on that branch, or has it checked out.
      if (now && (now !== refs.get(made)?.commit || (await holdersOf(home.git, worktree.branch)).length > 0))
        return saveOnBranch(home.git, `${worktree.branch}-new`, tip);
      const move = now ? `update ${ref} ${tip.commit} ${now}` : `create ${ref} ${tip.commit}`;
      await updateRefs(home.git, 'bring work home', [move, `update ${made} ${tip.commit}`]);
      return worktree.branch;
    });
  }

  /** Keeps a commit here on a new branch, whose name starts with that of the agent's own. */
  async keep(name: string, tip: Tip): Promise<string> {
    const { home, worktree } = this;
    const suffix = name
      .replace(`${worktree.branch}-`, '')
      .replaceAll(/[^\w-]/g, '-')
      .slice(0, 80);
    return inChangeQueue(home.site, worktree, () => saveOnBranch(home.git, `${worktree.branch}-${suffix}`, tip));
  }

  /** Moves the agent's shelves here, also any that an interrupted attempt left. Gives each one's name here. */
  async bringShelves(): Promise<Map<string, string>> {
    const { git } = this.away;
    const brought = new Map<string, string>();
    for (const [ref, { commit }] of await readRefs(git, [`${branchRef(this.worktree.branch)}-*`])) {
      const name = ref.slice(branchRef('').length);
      if ((await holdersOf(git, name)).length > 0) continue;
      brought.set(name, await this.keep(name, await this.fetch(commit)));
      await dropShelf(git, name, commit);
    }
    return brought;
  }
}

/** Sessions of one repository share a clone, and others do not. */
export const cloneIdOf = ({ commonDir }: Worktree): string =>
  createHash('sha256').update(commonDir).digest('hex').slice(0, 8);
