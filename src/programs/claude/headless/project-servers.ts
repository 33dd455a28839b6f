// In a terminal Claude Code asks before it starts a server from a project's .mcp.json. Headless it does not.
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../../host/host.ts';
import type { Machine } from '../../../host/machine.ts';
import { parseHandEditedJson } from '../../../settings/json-file.ts';
import { findRepository } from '../confined-git.ts';
import { foldersUpFrom } from '../folder-environment.ts';

const names = z.array(z.string()).catch([]);
const choices = z.object({
  enableAllProjectMcpServers: z.boolean().catch(false),
  enabledMcpjsonServers: names,
  disabledMcpjsonServers: names,
});
const anyFile = choices.extend({
  mcpServers: z.record(z.string(), z.unknown()).catch({}),
  projects: z.record(z.string(), choices.optional().catch(undefined)).catch({}),
});

/** The servers there that the user has neither approved nor refused. */
export async function unapprovedServers({ host, home }: Machine, env: Environment, folder: string): Promise<string[]> {
  const read = async (candidates: string[]) => {
    const paths = await host.filesAmong(candidates, 'filled');
    const contents = paths.length > 0 ? await host.readFiles(paths) : [];
    return contents.flatMap(
      (bytes, index) => anyFile.safeParse(parseHandEditedJson(bytes, paths[index] ?? '')).data ?? [],
    );
  };
  const lists = await read(foldersUpFrom(folder).map((each) => join(each, '.mcp.json')));
  if (lists.length === 0) return [];
  const folders = [folder, (await findRepository(host, env, folder))?.mainFolder ?? folder];
  const files = await read([
    join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'),
    join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'settings.json'),
    ...folders.flatMap((each) => ['settings.json', 'settings.local.json'].map((name) => join(each, '.claude', name))),
  ]);
  const all = files.flatMap((file) => [file, ...folders.flatMap((each) => file.projects[each] ?? [])]);
  if (all.some((each) => each.enableAllProjectMcpServers)) return [];
  const decided = new Set(all.flatMap((each) => [...each.enabledMcpjsonServers, ...each.disabledMcpjsonServers]));
  return [...new Set(lists.flatMap(({ mcpServers }) => Object.keys(mcpServers)))].filter((name) => !decided.has(name));
}
