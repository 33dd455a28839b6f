import type { Git } from './git.ts';

export interface Entry {
  mode: string;
  id: string;
}

/** How a path differs between two trees. A side is null where there is nothing. */
export interface Change {
  path: string;
  before: Entry | null;
  after: Entry | null;
}

export const GITLINK_MODE = '160000';

export const changedPaths = (git: Git, from: string, to: string, ...options: string[]): Promise<string[]> =>
  git.fields(['diff-tree', '-r', '-z', '--name-only', '--ignore-submodules=none', ...options, from, to]);

export async function changedEntries(git: Git, from: string, to: string, ...filter: string[]): Promise<Change[]> {
  const fields = await git.fields(['diff-tree', '-r', '-z', '--ignore-submodules=none', from, to, '--', ...filter]);
  const entry = (mode = '', id = '') => (Number(mode) ? { mode, id } : null);
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [summary = '', path = ''] = fields.slice(2 * index, 2 * index + 2);
    const [oldMode, newMode, oldId, newId] = summary.slice(':'.length).split(' ');
    return { path, before: entry(oldMode, oldId), after: entry(newMode, newId) };
  });
}
