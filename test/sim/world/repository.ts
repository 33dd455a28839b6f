import { operationError } from '../../../src/core/errors.ts';

/** Git, reduced to what the engine depends on. An edit is `{file, content}`, and a branch is a list of edits. */
export class Repository {
  /** The base's commits, oldest first, as `{message, edits, at}`. */
  commits = [];
  /** By path, as `{edits, seen}`. `seen` is how many of the base's commits it has. */
  worktrees = new Map();
  /** The branches that keep work whose worktree has moved on or gone. */
  branches = new Map();
  /** The merge that has the base, if its daemon is alive. */
  merging = null;
  /** What `refresh`, `mend`, `remove` and the last step of a merge (`land`) fail with, if anything. */
  errors = {};

  attempt(step) {
    if (this.errors[step]) throw this.errors[step];
  }

  get landed() {
    return this.commits.flatMap(({ edits }) => edits);
  }

  findLanded(message, since) {
    const subject = (text) => text.split('\n')[0];
    const place = this.commits.findLastIndex(
      (commit) => commit.at >= since && subject(commit.message) === subject(message),
    );
    return place < 0 ? null : `c${place + 1}`;
  }

  read(file) {
    return this.landed.findLast((edit) => edit.file === file)?.content;
  }

  /** In a worktree, or else straight on the base, as the user does. */
  write(folder, edit) {
    const worktree = this.worktrees.get(folder);
    if (worktree) worktree.edits.push(edit);
    else this.commits.push({ message: `Write ${edit.file}`, edits: [edit] });
  }

  /** What an agent does about a conflict. */
  mergeBaseInto(folder) {
    const worktree = this.worktrees.get(folder);
    if (worktree) worktree.seen = this.commits.length;
  }

  unmerged(path) {
    const { landed } = this;
    return this.worktrees.get(path)?.edits.filter((edit) => !landed.includes(edit)) ?? [];
  }

  conflicts(path) {
    const { edits: own, seen } = this.worktrees.get(path);
    const theirs = this.commits.slice(seen).flatMap(({ edits }) => edits.filter((edit) => !own.includes(edit)));
    const files = this.unmerged(path).map(({ file }) => file);
    return [...new Set(files.filter((file) => theirs.some((edit) => edit.file === file)))];
  }

  catchUp(path) {
    const worktree = this.worktrees.get(path);
    if (worktree) Object.assign(worktree, { edits: this.unmerged(path), seen: this.commits.length });
  }

  keep(branch, edits) {
    this.branches.set(branch, [...(this.branches.get(branch) ?? []), ...edits]);
    return branch;
  }
}

export function landingOver(link) {
  const { repository } = link.host;
  const present = ({ path }) => {
    if (!repository.worktrees.has(path)) throw operationError(`The worktree ${path} is gone.`);
    return repository.worktrees.get(path);
  };
  const filesOf = ({ path }) => [...new Set(repository.unmerged(path).map(({ file }) => file))];
  return {
    plan: ({ root, path, branch, base = 'main' }) =>
      link.run(() => ({
        worktree: {
          repository: root,
          commonDir: `${root}/.git`,
          path,
          directory: path,
          branch,
          base,
          baseCommit: 'c0',
        },
        warnings: [],
      })),
    create: ({ path }) =>
      link.run(() => {
        if (!repository.worktrees.has(path))
          repository.worktrees.set(path, { edits: [], seen: repository.commits.length });
        return [];
      }),
    mend: () => link.run(() => repository.attempt('mend')),
    habits: () => link.run(() => []),
    refresh: (worktree, { shelveAs }) =>
      link.run(() => {
        repository.attempt('refresh');
        const { path } = worktree;
        const edits = present(worktree).edits && repository.unmerged(path);
        const shelvedOn = shelveAs && edits.length > 0 ? repository.keep(shelveAs, edits) : null;
        if (shelvedOn) present(worktree).edits = [];
        if (repository.conflicts(path).length > 0) return { shelvedOn, warning: 'Its work conflicts with main.' };
        repository.catchUp(path);
        return { shelvedOn, warning: null };
      }),
    merge: (worktree, options) => inTurn(link, () => merge(link, worktree, options, present)),
    findLanded: (_, message, since) => link.run(() => repository.findLanded(message, since)),
    review: (worktree) =>
      link.run(() => ({
        commits: [],
        files: filesOf(worktree).map((path) => ({ path, status: 'modified', additions: 1, deletions: 0 })),
        diff: '',
        leftOut: [],
        conflicts: present(worktree) && repository.conflicts(worktree.path),
        uncommitted: filesOf(worktree).length > 0,
      })),
    changedFiles: (worktree) => link.run(() => filesOf(worktree)),
    unmerged: (worktree) => link.run(() => (filesOf(worktree).length > 0 ? 'unmerged changes' : null)),
    remove: ({ path, branch }, { discard }) =>
      link.run(() => {
        repository.attempt('remove');
        const edits = repository.unmerged(path);
        if (edits.length > 0 && !discard) repository.keep(branch, edits);
        repository.worktrees.delete(path);
        return { keptBranch: repository.branches.has(branch) ? branch : null, kept: [] };
      }),
  };
}

/** One daemon's merges into one repository run in order. */
function inTurn({ host: { repository }, daemon }, job) {
  const before = repository.merging?.daemon === daemon ? repository.merging.done : Promise.resolve();
  const result = before.then(job);
  repository.merging = { daemon, done: result.catch(() => {}) };
  return result;
}

async function merge(link, worktree, options, present) {
  const { repository } = link.host;
  const { path } = worktree;
  const follow = () => {
    const update = () => link.run(() => repository.catchUp(path));
    return options.whileIdle ? options.whileIdle(update) : update();
  };
  for (;;) {
    options.confirm?.('reading');
    const { edits, conflicts, height } = await link.run(() => ({
      edits: present(worktree) && repository.unmerged(path),
      conflicts: repository.conflicts(path),
      height: repository.commits.length,
    }));
    options.confirm?.('reading');
    if (conflicts.length > 0) return { outcome: 'conflict', conflicts };
    if (edits.length === 0) {
      await follow();
      const landedAs = options.task && repository.findLanded(options.message, options.task.takenAt);
      return { outcome: landedAs ? 'merged' : 'nothing', commit: landedAs ?? `c${height}` };
    }
    const tree = JSON.stringify([height, edits]);
    if (options.check && tree !== options.retry?.passedTree) {
      const { passed, log } = await options.check(options.scratchPath);
      if (!passed) return { outcome: 'check_failed', log };
    }
    options.onPassed?.(tree);
    options.confirm?.('landing');
    const commit = await link.run(() => {
      repository.attempt('land');
      if (repository.commits.length !== height || !repository.worktrees.has(path)) return null;
      repository.commits.push({ message: options.message, edits, at: link.world.time.now() });
      return `c${height + 1}`;
    });
    if (commit) return follow().then(() => ({ outcome: 'merged', commit }));
  }
}
