import { operationError } from '../../../src/core/errors.ts';

/**
 * Git, reduced to what the engine depends on. An edit is `{file, content}`. A worktree or a commit of work is
 * `{edits, seen}`, where `seen` is how many of the base's commits it has.
 */
export class Repository {
  /** The base's commits, oldest first, as `{id, message, edits, at}`. With pull requests, these are the forge's. */
  commits = [];
  /** How many of those have been fetched, once the base is a remote's. */
  fetched = null;
  /** By path. `head` is the commit that it has checked out, until it is edited. */
  worktrees = new Map();
  /** The checks' checkouts, by path. */
  checkouts = new Map();
  /** The commits that are not the base's, by id. */
  snapshots = new Map();
  /** The edits of the branches that keep work whose worktree has moved on or gone. */
  branches = new Map();
  /** The commit of each branch on the remote, but the base. */
  pushed = new Map();
  /** What `refresh`, `mend`, `remove`, `offer`, `land`, `fetch` and `push` fail with, if anything. */
  errors = {};
  #serials = new Map();

  attempt(step) {
    if (this.errors[step]) throw this.errors[step];
  }

  get height() {
    return this.fetched ?? this.commits.length;
  }

  get landed() {
    return this.commits.flatMap(({ edits }) => edits);
  }

  /** Every edit that a worktree or a commit has, oldest first. */
  contentOf({ edits, seen }) {
    return [...new Set([...this.commits.slice(0, seen).flatMap((commit) => commit.edits), ...edits])];
  }

  /** The same for the same edits. */
  treeOf(work) {
    const serialOf = (edit) => this.#serials.get(edit) ?? this.#serials.set(edit, this.#serials.size).get(edit);
    return `t${this.contentOf(work).map(serialOf).join('.')}`;
  }

  commit({ edits, seen }) {
    const id = `s${this.snapshots.size + 1}`;
    this.snapshots.set(id, { edits: [...edits], seen });
    return id;
  }

  addToBase(commit) {
    const id = commit.id ?? `c${this.commits.length + 1}`;
    this.commits.push({ ...commit, id });
    return id;
  }

  read(file) {
    return this.landed.findLast((edit) => edit.file === file)?.content;
  }

  /** In a worktree, or else straight on the base, as the user does. */
  write(folder, edit) {
    const worktree = this.worktrees.get(folder);
    if (worktree) Object.assign(worktree, { edits: [...worktree.edits, edit], head: null });
    else this.addToBase({ message: `Write ${edit.file}`, edits: [edit] });
  }

  /** What an agent does about a conflict, or about a branch that has moved. */
  mergeInto(folder, name) {
    const worktree = this.worktrees.get(folder);
    const other = this.snapshots.get(this.pushed.get(name.replace('origin/', ''))) ?? { edits: [], seen: this.height };
    if (!worktree) return;
    const edits = [...new Set([...other.edits, ...worktree.edits])];
    Object.assign(worktree, { edits, seen: Math.max(worktree.seen, other.seen), head: null });
  }

  unmerged(work, height = this.height) {
    const known = this.contentOf({ edits: [], seen: height });
    return work?.edits.filter((edit) => !known.includes(edit)) ?? [];
  }

  /** Against the base, with the edits `above` it. */
  conflictOf(work, { height = this.height, above = [] } = {}) {
    const files = this.unmerged(work, height).map(({ file }) => file);
    const clashes = ({ edits }) => edits.filter((edit) => !work.edits.includes(edit) && files.includes(edit.file));
    const unseen = this.commits.slice(work.seen, height);
    const paths = [...new Set([...unseen, { edits: above }].flatMap(clashes).map(({ file }) => file))];
    const others = unseen.filter((commit) => clashes(commit).length > 0).toReversed();
    return (
      paths.length > 0 && {
        paths,
        commits: others.map(({ id, message }) => ({ commit: id, subject: message.split('\n')[0] })),
      }
    );
  }

  /** By a commit, or by a branch as `refs/heads/<name>`. */
  workAt(name) {
    const branch = name.replace('refs/heads/', '');
    if (branch === name) return this.snapshots.get(name);
    if (!this.branches.has(branch)) throw operationError(`The repository no longer has the commit ${name}.`);
    return this.#tips.get(branch);
  }

  #tips = new Map();

  keep(branch, edits, { edits: own, seen } = { edits, seen: this.height }) {
    this.#tips.set(branch, { edits: [...own], seen });
    this.branches.set(branch, [...new Set([...(this.branches.get(branch) ?? []), ...edits])]);
    return branch;
  }
}
