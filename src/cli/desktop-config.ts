import { constants } from 'node:fs';
import { copyFile, readFile, stat } from 'node:fs/promises';
import { isAbsolute, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { isRecord } from '../core/checked-input.ts';
import { codeOf, messageOf, resourceError, validationError } from '../core/errors.ts';
import { parseHandEditedJson } from '../settings/json-file.ts';
import { PRIVATE_MODE, replaceFile } from '../settings/replace-file.ts';

const CONFIG_FILE = 'claude_desktop_config.json';

const serverEntrySchema = z.object({
  command: z.string(),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).optional(),
});

export type ServerEntry = z.infer<typeof serverEntrySchema>;
type JsonObject = Record<string, unknown>;

export function desktopConfigPath(machine: { home: string; platform: string; env: NodeJS.ProcessEnv }): string {
  const { home, platform, env } = machine;
  if (platform === 'darwin') return join(home, 'Library', 'Application Support', 'Claude', CONFIG_FILE);
  const configHome = env.XDG_CONFIG_HOME ?? '';
  return join(isAbsolute(configHome) ? configHome : join(home, '.config'), 'Claude', CONFIG_FILE);
}

/** Desktop starts a server from `/` with a bare PATH, so every path is absolute. */
export function serverEntry(paths: { node: string; muster: string; musterHome?: string }): ServerEntry {
  const { node, muster, musterHome } = paths;
  const entry = { command: resolve(node), args: [resolve(muster), 'mcp'] };
  return musterHome ? { ...entry, env: { MUSTER_HOME: resolve(musterHome) } } : entry;
}

/** Null when Desktop has no entry that it could start Muster from. A broken file is an error. */
export async function desktopEntry(path: string): Promise<ServerEntry | null> {
  const { servers } = await readConfig(path);
  return serverEntrySchema.safeParse(servers.muster).data ?? null;
}

export async function addToDesktop(
  path: string,
  entry: ServerEntry,
): Promise<{ changed: boolean; backup: string | null }> {
  const { bytes, config, servers } = await readConfig(path);
  const wanted = { ...config, mcpServers: { ...servers, muster: mergeEntry(servers.muster, entry) } };
  if (bytes && readsStrictlyAs(bytes, wanted)) return { changed: false, backup: null };
  try {
    const backup = bytes ? await backUp(path) : null;
    const mode = bytes ? (await stat(path)).mode : PRIVATE_MODE;
    await replaceFile(path, `${JSON.stringify(wanted, null, 2)}\n`, mode);
    return { changed: true, backup };
  } catch (error) {
    throw resourceError(
      `${path} could not be written and is unchanged (${messageOf(error)}). ` +
        'Check that its folder is writable and the disk has room.',
      { path },
    );
  }
}

async function readConfig(path: string): Promise<{ bytes: Buffer | null; config: JsonObject; servers: JsonObject }> {
  const bytes = await readFile(path).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return null;
    throw resourceError(`${path} could not be read (${messageOf(error)}). Check that it is a readable file.`, { path });
  });
  const notAnObject = (part: string) =>
    validationError(`${part} of ${path} must be an object, in { }. Correct the file and try again.`, { path });
  const config = bytes ? parseHandEditedJson(bytes, path) : {};
  if (!isRecord(config)) throw notAnObject('The top level');
  const { mcpServers: servers = {} } = config;
  if (!isRecord(servers)) throw notAnObject('"mcpServers"');
  return { bytes, config, servers };
}

/** MUSTER_HOME is ours: one left from an earlier set-up would give Desktop and the shell different daemons. */
function mergeEntry(current: unknown, entry: ServerEntry): JsonObject {
  const { env: currentEnv, ...otherKeys } = isRecord(current) ? current : {};
  const { MUSTER_HOME: _earlierHome, ...usersEnv } = isRecord(currentEnv) ? currentEnv : {};
  const env = { ...usersEnv, ...entry.env };
  return { ...otherKeys, command: entry.command, args: entry.args, ...(Object.keys(env).length > 0 && { env }) };
}

/** Desktop may not be as lenient as we are, so a file with the right entry and a comment is still rewritten. */
function readsStrictlyAs(bytes: Buffer, wanted: JsonObject): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(bytes.toString()), wanted);
  } catch {
    return false;
  }
}

async function backUp(path: string): Promise<string> {
  for (let count = 1; ; count++) {
    const backup = count === 1 ? `${path}.backup` : `${path}.backup-${count}`;
    try {
      await copyFile(path, backup, constants.COPYFILE_EXCL);
      return backup;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
}
