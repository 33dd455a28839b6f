import { join } from 'node:path';
import { operationError } from '../core/errors.ts';
import { hasContent } from '../host/files.ts';
import type { Machine } from '../host/machine.ts';
import type { TaskLists } from '../ports/task-lists.ts';
import { exportTaskFiles } from './export.ts';
import { parseApart } from './parse-apart.ts';
import { readTaskFiles } from './read.ts';

export const taskListsOn = ({ host, name }: Machine): TaskLists => ({
  // On this machine the place resolves links itself.
  locate: async (path) => (name && (await host.run(['realpath', '--', path])).stdout.slice(0, -1)) || path,

  has: (path) => hasContent(host, path),

  async read(path) {
    const { files, warnings } = await readTaskFiles(host, path);
    const parsed = await parseApart(files);
    return { ...parsed, warnings: [...warnings, ...parsed.warnings] };
  },

  async write(folder, sheets, { force }) {
    const files = Object.entries(exportTaskFiles(sheets)).map(([file, text]) => [join(folder, file), text] as const);
    for (const [path, text] of force ? [] : files) {
      const [present] = await host.readFiles([path]).catch(() => []);
      if (present && present.toString() !== text)
        throw operationError(`${path} exists and differs. Choose another folder, or pass force to overwrite.`);
    }
    for (const [path, text] of files) await host.writeFiles({ [path]: text });
  },
});
