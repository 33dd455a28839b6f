import { join } from 'node:path';
import { operationError } from '../../core/errors.ts';
import { firstExecutable, versionFolders } from '../../host/files.ts';
import type { Environment } from '../../host/host.ts';
import { searchFolders } from '../../host/login-environment.ts';
import type { Machine } from '../../host/machine.ts';
import { expandHome } from '../../settings/paths.ts';

const HOME_FOLDERS = ['.local/bin', '.claude/local', '.npm-global/bin', '.volta/bin', '.bun/bin'];

export async function findClaude(machine: Machine, env: Environment, configured?: string): Promise<string> {
  const { host, home } = machine;
  const command = expandHome(configured ?? 'claude', home);
  if (command.includes('/')) {
    if (command.startsWith('/') && (await firstExecutable(host, [command]))) return command;
    throw operationError(
      `claude_command in config.json is ${command}, which is not the absolute path of a program${machine.where}. Correct or remove it.`,
    );
  }
  const lookIn = (folders: string[]) =>
    firstExecutable(
      host,
      folders.map((folder) => join(folder, command)),
    );
  const usual = [...searchFolders(env), ...HOME_FOLDERS.map((folder) => join(home, folder))];
  const nvm = join(env.NVM_DIR ?? join(home, '.nvm'), 'versions/node');
  const found =
    (await lookIn(usual)) ?? (await lookIn((await versionFolders(host, nvm)).map((folder) => join(folder, 'bin'))));
  if (found) return found;
  throw operationError(
    `Claude Code was not found${machine.where}: there is no ${command} in ${[...new Set(usual), `${nvm}/*/bin`].join(', ')}. ` +
      'Install it (https://code.claude.com/docs/en/setup), or set claude_command in config.json.',
  );
}
