import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { PLUGIN_NAME } from '../../bridge/wire.ts';
import type { ClaudeConfig } from '../domain/agent.ts';
import type { AgentId } from '../domain/names.ts';
import type { SecurityLevel } from '../domain/security.ts';
import type { Environment } from '../host/host.ts';
import { shellLine, shellWord } from '../host/shell-words.ts';
import type { Confinement } from './confinement.ts';

export interface Launch {
  agentId: AgentId;
  name: string;
  runId: string;
  workingDirectory: string;
  level: SecurityLevel;
  config: ClaudeConfig;
  systemPrompt: string;
  resumeId: string | null;
}

interface Site {
  program: string;
  env: Environment;
  agentDir: string;
  bridgeDir: string;
  confinement: Confinement;
}

/** The files of one launch. Only the script's path goes to tmux, so `ps` shows no secret and no prompt. */
export function launchFiles(launch: Launch, { program, env, agentDir, bridgeDir, confinement }: Site) {
  const { config } = launch;
  const script = join(agentDir, `launch-${launch.runId.slice(0, 8)}.sh`);
  const prompt = join(agentDir, 'prompt.md');
  const settings = join(agentDir, 'settings.json');
  // Claude Code forgets a flag that a resume leaves out, so every launch passes them all.
  const flags = Object.entries({
    name: launch.name,
    'plugin-dir': bridgeDir,
    'append-system-prompt-file': prompt,
    'system-prompt-snapshot': launch.resumeId && 'off',
    settings,
    model: config.model,
    effort: config.effort,
    'permission-mode': confinement.permissionMode,
    resume: launch.resumeId,
  }).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
  return {
    command: ['/usr/bin/env', '-i', '/bin/sh', script],
    files: {
      [prompt]: launch.systemPrompt,
      [settings]: JSON.stringify(confinement.settings),
      [script]: [
        // It holds the environment, secrets and all, so it removes itself once it is open.
        '/bin/rm -f "$0"',
        // With `command`, a variable that the shell keeps read-only does not end the script.
        ...Object.entries({ ...env, ...confinement.env }).map(
          ([name, value]) => `command export ${name}=${shellWord(value)} 2>/dev/null`,
        ),
        `cd ${shellWord(launch.workingDirectory)} || exit`,
        `exec ${shellLine([program, ...confinement.flags, ...flags])}`,
        '',
      ].join('\n'),
    },
  };
}

/** Claude Code reloads a mod whose files change, so each build of the bridge has a folder of its own. */
export function bridgeFiles(stateDir: string, source: string) {
  const folder = join(stateDir, 'bridge', createHash('sha256').update(source).digest('hex').slice(0, 12));
  const manifest = { name: PLUGIN_NAME, version: '1.0.0', description: 'Connects this Claude Code to Muster' };
  return {
    folder,
    files: {
      [join(folder, '.claude-plugin/plugin.json')]: JSON.stringify(manifest),
      [join(folder, 'hooks/hooks.json')]: JSON.stringify({ modules: ['./register.js'] }),
      [join(folder, 'hooks/register.js')]: source,
    },
  };
}
