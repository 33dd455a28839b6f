import { operationError } from '../../src/core/errors.ts';

export const entryOf = (worktree, offer, more = {}) => ({
  worktree,
  offer,
  strategy: 'merge',
  message: 'Land it',
  landingAs: null,
  looksAhead: false,
  ...more,
});

/**
 * Takes one agent's work through the landing port's steps, in the engine's order. `check` is given the folder of the
 * check's checkout at `path`, and `warn` any warning.
 */
export async function mergeThrough(landing, worktree, { task, check, path, warn = () => {}, confirm, ...more } = {}) {
  const read = await landing.offer(worktree, {
    message: null,
    task: task && { ...task, landsAs: 'Land it' },
    warn,
    confirm,
  });
  if (read.conflict) return { outcome: 'conflict', conflicts: read.conflict.paths };
  const result = read.landedAs
    ? { outcome: 'merged', commit: read.landedAs }
    : await land(landing, entryOf(worktree, read.offer, more), check, path);
  if (!result.commit) return result;
  const warning = await landing.follow(worktree);
  if (warning) warn(warning);
  return { ...result, ...(read.offer.withoutCheckout && { withoutCheckout: true }) };
}

async function land(landing, entry, check, path) {
  const { base, placings } = await landing.stack([entry]);
  const [{ type, conflict, error, commit, tree }] = placings;
  if (type === 'empty') return { outcome: 'nothing', commit: base };
  if (type === 'conflict') return { outcome: 'conflict', conflicts: conflict.paths };
  if (type === 'obstructed') throw operationError(error);
  const run = check && (await check((await landing.checkOut(entry.worktree, { path, commit, setup: null })).directory));
  if (run?.passed === false) return { outcome: 'check_failed', log: run.log };
  const landed = await landing.land(base, [{ ...entry, commit, tree }], () => {});
  return landed ? { outcome: 'merged', commit: landed[0] } : land(landing, entry, check, path);
}
