import { readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isRecord } from '../core/checked-input.ts';

/** These files are Desktop's own, so one that is missing or odd only means that nothing is known. */
const readObject = (path: string): Promise<Record<string, unknown>> =>
  readFile(path, 'utf8')
    .then((text): unknown => JSON.parse(text))
    .then((value) => (isRecord(value) ? value : {}))
    .catch(() => ({}));

/** Muster's extension, among those that Desktop has unpacked beside its config file. */
export async function desktopExtension(configPath: string): Promise<{ folder: string; isEnabled: boolean } | null> {
  const extensions = join(dirname(configPath), 'Claude Extensions');
  for (const id of await readdir(extensions).catch(() => [])) {
    const folder = join(extensions, id);
    if ((await readObject(join(folder, 'manifest.json'))).name !== 'agent-muster') continue;
    const { isEnabled } = await readObject(join(`${extensions} Settings`, `${id}.json`));
    return { folder, isEnabled: isEnabled !== false };
  }
  return null;
}
