import { operationError } from '../../../src/core/errors.ts';

const filesOf = (edits) => [...new Set(edits.map(({ file }) => file))];

/** The landing port over a simulated repository. Each step crosses the link. */
export function landingOver(link) {
  const { repository } = link.host;
  const steps = { ...worktreeSteps(repository), ...queueSteps(repository), ...remoteSteps(repository) };
  const acrossLink = ([name, step]) => [name, (...args) => link.run(() => step(...args))];
  return {
    ...Object.fromEntries(Object.entries(steps).map(acrossLink)),
    offer: (worktree, options) => offer(link, worktree, options),
    checkOut: async (_, order) => {
      order.confirm?.();
      const isSetUp = await link.run(() => checkOut(repository, order));
      const keepSetup = () =>
        link.run(() => void (repository.checkouts.get(order.path).isSetUp = order.setup !== null));
      return { directory: order.path, warnings: [], isSetUp, keepSetup };
    },
    land: (...args) => inTurn(link, () => land(link, ...args)),
    hasLanded: (_, commit) => inTurn(link, () => link.run(() => isOnBase(repository, commit))),
    remove: (...args) => inTurn(link, () => link.run(() => steps.remove(...args))),
  };
}

/** One daemon's changes to one repository run in order. */
function inTurn({ host: { repository }, daemon }, job) {
  const before = repository.changing?.daemon === daemon ? repository.changing.done : Promise.resolve();
  const result = before.then(job);
  repository.changing = { daemon, done: result.catch(() => {}) };
  return result;
}

const isOnBase = (repository, commit) => repository.commits.slice(0, repository.height).some(({ id }) => id === commit);

function present(repository, { path }) {
  if (!repository.worktrees.has(path)) throw operationError(`The worktree ${path} is gone.`);
  return repository.worktrees.get(path);
}

function workIn(repository, { path, spare }) {
  const work = repository.worktrees.get(path);
  return spare && work?.head === spare ? [] : repository.unmerged(work);
}

function revisionOf(repository, work, edits) {
  return edits.length > 0 ? `r${work.seen}${repository.treeOf({ edits, seen: 0 })}` : 'no-change';
}

const worktreeSteps = (repository) => ({
  plan({ root, path, branch, base = 'main', remote }) {
    if (remote) repository.fetched = repository.commits.length;
    const place = { repository: root, commonDir: `${root}/.git`, path, directory: path };
    return { worktree: { ...place, branch, base, baseCommit: 'c0', remote }, warnings: [] };
  },
  create({ path }) {
    if (!repository.worktrees.has(path)) repository.worktrees.set(path, { edits: [], seen: repository.height });
    return [];
  },
  mend: () => repository.attempt('mend'),
  habits: () => [],
  refresh(worktree, { shelveAs, start }) {
    repository.attempt('refresh');
    const [work, edits] = [present(repository, worktree), workIn(repository, worktree)];
    const target = start ? repository.workAt(start) : { edits: [], seen: repository.height };
    const isThere = start && repository.treeOf(work) === repository.treeOf(target);
    const shelvedOn = shelveAs && edits.length > 0 && !isThere ? repository.keep(shelveAs, edits, work) : null;
    const carried = shelveAs ? [] : edits;
    if (carried.length > 0 && repository.conflictOf(work))
      return { shelvedOn, warning: 'Its work conflicts with main.' };
    Object.assign(work, {
      edits: [...target.edits, ...carried],
      seen: target.seen,
      head: repository.snapshots.has(start) ? start : null,
    });
    return { shelvedOn, warning: null };
  },
  follow(worktree) {
    const work = repository.worktrees.get(worktree.path);
    if (work && workIn(repository, worktree).length === 0)
      Object.assign(work, { edits: [], seen: repository.height, head: null });
    return null;
  },
  // Edits keep their identity here, however they land.
  recordSquash() {},
  withhold(_, { commit }, isWithheld) {
    const { edits, seen } = repository.snapshots.get(commit);
    const paths = filesOf(edits).filter(isWithheld);
    return {
      commit:
        paths.length > 0 ? repository.commit({ edits: edits.filter(({ file }) => !isWithheld(file)), seen }) : commit,
      paths,
    };
  },
  review(worktree, { offer: fixed }) {
    const work = fixed ? repository.snapshots.get(fixed.commit) : present(repository, worktree);
    const edits = fixed ? repository.unmerged(work, work.seen) : workIn(repository, worktree);
    return {
      commits: [],
      files: filesOf(edits).map((path) => ({ path, status: 'modified', additions: 1, deletions: 0 })),
      diff: '',
      leftOut: [],
      conflicts: repository.conflictOf(work).paths ?? [],
      uncommitted: !fixed && !work.head && edits.length > 0,
      revision: fixed?.revision ?? revisionOf(repository, work, edits),
    };
  },
  describe: (path) =>
    repository.worktrees.has(path) ? `Changed: ${filesOf(workIn(repository, { path })).join()}` : null,
  changedFiles: (worktree) => filesOf(workIn(repository, worktree)),
  unmerged: (worktree) => (workIn(repository, worktree).length > 0 ? 'unmerged changes' : null),
  remove(worktree, { discard }) {
    const { path, branch } = worktree;
    repository.attempt('remove');
    const edits = workIn(repository, worktree);
    if (edits.length > 0 && !discard) repository.keep(branch, edits);
    repository.worktrees.delete(path);
    return { keptBranch: repository.branches.has(branch) ? branch : null, kept: [] };
  },
});

async function offer(link, worktree, options) {
  const { repository } = link.host;
  options.confirm?.();
  const { work, edits, conflict, height } = await link.run(() => {
    repository.attempt('offer');
    const now = { ...present(repository, worktree) };
    return {
      work: now,
      edits: workIn(repository, worktree),
      conflict: repository.conflictOf(now),
      height: repository.height,
    };
  });
  options.confirm?.();
  if (edits.length > 0 && conflict && !options.keepsConflicts) return { conflict };
  const revision = revisionOf(repository, work, edits);
  if ((options.revision ?? revision) !== revision)
    throw operationError('The work has changed since.', { isRefusal: true });
  const fixed = edits.length > 0 ? work : { edits, seen: height };
  const commit = (edits.length > 0 && work.head) || repository.commit(fixed);
  await link.run(() => {
    const now = repository.worktrees.get(worktree.path);
    if (edits.length > 0 && now?.edits === work.edits) now.head = commit;
  });
  const mergeBase = edits.length > 0 ? `c${work.seen}` : commit;
  return {
    offer: { commit, tree: repository.treeOf(fixed), mergeBase, revision, shared: null, withoutCheckout: false },
    landedAs: null,
  };
}

const queueSteps = (repository) => ({
  stack(entries) {
    const { height } = repository;
    const above = [];
    const place = ({ offer: { commit }, landingAs, looksAhead }) => {
      if (isOnBase(repository, landingAs)) return { type: 'landed', commit: landingAs };
      const work = repository.snapshots.get(commit);
      const [edits, conflict] = [repository.unmerged(work), repository.conflictOf(work)];
      if (edits.length === 0) return { type: 'empty' };
      if (conflict) return { type: 'conflict', conflict };
      if (repository.conflictOf(work, { above }) || edits.every((edit) => above.includes(edit)))
        return { type: 'later' };
      if (looksAhead && repository.errors.land) return { type: 'obstructed', error: repository.errors.land.message };
      above.push(...edits.filter((edit) => !above.includes(edit)));
      const top = { edits: above, seen: height };
      return { type: 'stacked', commit: repository.commit(top), tree: repository.treeOf(top) };
    };
    const base = repository.commits[height - 1]?.id ?? 'c0';
    return { base, placings: entries.map(place) };
  },
  removeCheckout: (_, path) => void repository.checkouts.delete(path),
  dropShelf({ path }, branch, commit) {
    const { edits } = repository.snapshots.get(commit) ?? repository.worktrees.get(path);
    const isSame = (repository.branches.get(branch) ?? []).every((edit) => edits.includes(edit));
    if (isSame) repository.branches.delete(branch);
    return isSame;
  },
});

function checkOut(repository, { path, commit, setup }) {
  const work = repository.snapshots.get(commit) ?? {
    edits: [],
    seen: repository.commits.findIndex(({ id }) => id === commit) + 1,
  };
  const inputs =
    setup &&
    repository.treeOf({ seen: 0, edits: repository.contentOf(work).filter(({ file }) => setup.inputs.includes(file)) });
  const before = repository.checkouts.get(path);
  const isSetUp = Boolean(before?.isSetUp) && before.inputs === inputs;
  repository.checkouts.set(path, { ...work, inputs, isSetUp });
  return isSetUp;
}

async function land(link, base, layers, beforeMove) {
  const { repository } = link.host;
  const ids = layers.map(({ commit }) => commit);
  beforeMove(ids);
  return link.run(() => {
    repository.attempt('land');
    if ((repository.commits.at(-1)?.id ?? 'c0') !== base) return null;
    for (const { commit: id, message } of layers)
      repository.addToBase({
        id,
        message,
        edits: repository.unmerged(repository.snapshots.get(id)),
        at: link.world.time.now(),
      });
    link.world.emit('landed', { tree: layers.at(-1).tree, layers });
    return ids;
  });
}

const remoteSteps = (repository) => ({
  findRemote: () => ({ remote: 'origin', url: 'https://forge.example/shop/app.git' }),
  fetch(_, branch) {
    repository.attempt('fetch');
    repository.fetched = repository.commits.length;
    return repository.pushed.get(branch) ?? null;
  },
  rehearsePush: () => repository.attempt('push'),
  push(_, commit, branch) {
    repository.attempt('push');
    const content = repository.contentOf(repository.snapshots.get(commit));
    const before = repository.snapshots.get(repository.pushed.get(branch));
    if (before?.edits.some((edit) => !content.includes(edit))) return false;
    repository.pushed.set(branch, commit);
    return true;
  },
});
