import { join } from 'node:path';
import type { Environment, Host } from '../../host/host.ts';

/** Mods are older, but Claude Code refuses one that names an event which it lacks. */
const OLDEST_CLAUDE = '2.1.337';

export interface Installation {
  program: string;
  env: Environment;
}

export async function claudeVersion(host: Host, { program, env }: Installation): Promise<string | null> {
  const { stdout } = await host.run([program, '--version'], { env });
  return /\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? null;
}

export async function isLoggedIn(host: Host, { program, env }: Installation): Promise<boolean> {
  return (await host.run([program, 'auth', 'status'], { env })).code === 0;
}

/** Why mods cannot load for an agent in `cwd`, with the fix, or null if nothing says that they cannot. */
export async function whyModsAreOff(
  host: Host,
  claude: Installation,
  stateDir: string,
  cwd: string,
): Promise<string | null> {
  const version = await claudeVersion(host, claude);
  if (version && version.localeCompare(OLDEST_CLAUDE, 'en', { numeric: true }) < 0) {
    return `Claude Code ${version} is too old for Muster's mod. Run \`claude update\` to get ${OLDEST_CLAUDE} or later.`;
  }
  const empty = join(stateDir, 'no-plugin');
  await host.writeFiles({ [join(empty, '.keep')]: '' });
  const { stdout, stderr } = await host.run([claude.program, 'plugin', 'test', empty], { env: claude.env, cwd });
  const verdict = `${stdout}\n${stderr}`.split('\n').find((line) => /turned off|disabled/.test(line));
  return verdict
    ? `Mods are off in Claude Code, and an agent in a tab needs them (${verdict.trim()}). ${MODS_REMEDY}`
    : null;
}

export const MODS_REMEDY =
  "Remove disableAllHooks from your own and the project's Claude Code settings, or ask your administrator to allow mods. " +
  'Or, if the user agrees, use headless agents, which have no tab and need no mods: create_agent or resume with headless, or --headless on the command line. ' +
  'Anthropic has announced that headless use (claude -p) is metered apart from a subscription, so check your plan first.';
