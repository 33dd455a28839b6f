// A headless Claude Code runs a folder's hooks and MCP servers without asking, so Muster asks first.
import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { jsonOf } from '../../../core/json.ts';
import { isWithin } from '../../../core/security.ts';
import { shellWord } from '../../../core/shell-words.ts';
import { oneLine } from '../../../core/text.ts';
import { hasContent, readIfThere } from '../../../host/files.ts';
import type { Environment } from '../../../host/host.ts';
import type { Machine } from '../../../host/machine.ts';
import { findRepository } from '../confined-git.ts';

export const TRUST_QUESTION = 'Do you trust this folder?';
export const [TRUST, DISTRUST] = ['Yes, I trust this folder', 'No, exit'];
export const TRUSTED = 'The folder is trusted now.';

const claudeState = z.object({
  projects: z.record(z.string(), z.object({ hasTrustDialogAccepted: z.boolean() }).nullable().catch(null)),
});

const recordOf = ({ stateDir }: Machine, folder: string): string =>
  join(stateDir, 'trusted', createHash('sha256').update(folder).digest('hex').slice(0, 24));

/** The folder to ask about, or null if it is trusted. As in Claude Code, a repository and its worktrees are one. */
export async function untrustedFolder(machine: Machine, env: Environment, folder: string): Promise<string | null> {
  const { host, home } = machine;
  const stateFile = join(env.CLAUDE_CONFIG_DIR || home, '.claude.json');
  const [state = ''] = await host.readFiles(await host.filesAmong([stateFile]));
  const projects = claudeState.safeParse(jsonOf(state.toString())).data?.projects ?? {};
  const isTrusted = (path: string) => projects[path]?.hasTrustDialogAccepted === true;
  if (isTrusted(folder)) return null;
  const repository = await findRepository(host, env, folder);
  // Trust in a folder above a repository does not reach into it.
  const top = repository?.topFolder ?? '/';
  for (let path = folder; isWithin(path, top) && path !== '/'; path = dirname(path)) if (isTrusted(path)) return null;
  const asked = repository?.mainFolder ?? folder;
  return isTrusted(asked) || (await hasContent(host, recordOf(machine, asked))) ? null : asked;
}

/** What runs in Claude Code's place. One answer ends the wait of every agent in that folder. */
export function askingFiles(machine: Machine, runFolder: string, folder: string) {
  const text = [
    TRUST_QUESTION,
    oneLine(folder.replaceAll(/\p{Cc}/gu, ' ')),
    'A headless agent runs its hooks and the other commands in its settings without asking again.',
  ];
  const [yes, no] = [recordOf(machine, folder), join(runFolder, 'distrusted')].map(shellWord);
  const script = join(runFolder, 'ask.sh');
  return {
    command: ['/usr/bin/env', '-i', 'PATH=/usr/bin:/bin', '/bin/sh', script],
    files: {
      [join(runFolder, 'asked')]: folder,
      [script]: [
        String.raw`printf '%s\n' ${text.map(shellWord).join(' ')}`,
        `until [ -s ${yes} ] || [ -s ${no} ]; do sleep 0.2; done`,
        String.raw`printf '\033[H\033[2J\033[3J'`,
        `if [ -s ${no} ]; then echo 'The folder was not trusted, so nothing was run.'; exit 1; fi`,
        `echo ${shellWord(TRUSTED)}`,
        '',
      ].join('\n'),
    },
  };
}

/** False if that run asks nothing. */
export async function recordTrust(machine: Machine, runFolder: string, isTrusted: boolean): Promise<boolean> {
  const folder = await readIfThere(machine.host, join(runFolder, 'asked'));
  if (!folder) return false;
  await machine.host.writeFiles({ [isTrusted ? recordOf(machine, folder) : join(runFolder, 'distrusted')]: folder });
  return true;
}
