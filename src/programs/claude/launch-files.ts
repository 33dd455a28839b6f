import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { PLUGIN_NAME } from '../../../bridge/wire.ts';
import { isAtLeast } from '../../core/security.ts';
import { exportLines, shellWord } from '../../core/shell-words.ts';
import { withOwnSettings } from '../../git/own-settings.ts';
import { AGENT_MARK, limitMarkOf, MARK_FILE } from '../../host/agent-marks.ts';
import { descriptorMark, markCommandsWith } from '../../host/descriptor-mark.ts';
import type { Environment } from '../../host/host.ts';
import { markByLimit } from '../../host/processes.ts';
import type { Launch } from '../../ports/program.ts';
import type { Confinement } from './confinement.ts';
import { SETTING_UP, SETUP_FAILED } from './screens.ts';
import { FORCED_VARIABLES, NO_UNASKED_CALLS, sessionSettings } from './session-settings.ts';

interface Site {
  program: string;
  env: Environment;
  agentDir: string;
  confinement: Confinement;
  flags: string[];
  hooks?: object | undefined;
  /** The script's last lines, which run this command. */
  run(this: void, command: string[]): string[];
}

/** In a pod. Each key of the user's Secret is a file, and its value never leaves that machine. */
const EXPORT_SECRETS =
  'for file in "$MUSTER_SECRETS"/*; do case ${file##*/} in *[!A-Za-z0-9_]* | [0-9]*) ;; *) export "${file##*/}=$(cat "$file")" ;; esac; done';

export const answerFileOf = (agentDir: string, runId: string): string =>
  join(agentDir, `answer-${runId.slice(0, 8)}.json`);

/** The files of one launch. Only the script's path goes to tmux, so `ps` shows no secret and no prompt. */
export function launchFiles(launch: Launch, { program, env, agentDir, confinement, hooks, run, ...site }: Site) {
  const { config } = launch;
  const script = join(agentDir, `launch-${launch.runId.slice(0, 8)}.sh`);
  const prompt = join(agentDir, 'prompt.md');
  const settings = join(agentDir, 'settings.json');
  const servers = launch.mcpServers && !isAtLeast(launch.level, 'HIGH') ? join(agentDir, 'mcp.json') : null;
  const resume = launch.resumeId ?? launch.forkOf;
  const mark = join(agentDir, MARK_FILE);
  const own = { [AGENT_MARK]: launch.agentId, MUSTER_PORT: String(launch.port) };
  // Claude Code forgets a flag that a resume leaves out, so every launch passes them all.
  const flags = Object.entries({
    name: launch.name,
    'append-system-prompt-file': prompt,
    'system-prompt-snapshot': resume && 'off',
    'mcp-config': servers,
    settings,
    model: config.model,
    effort: config.effort,
    'permission-mode': confinement.permissionMode,
    resume,
  }).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
  if (resume && !launch.resumeId) flags.push('--fork-session');
  return {
    command: ['/usr/bin/env', '-i', '/bin/sh', script],
    files: {
      [mark]: descriptorMark(mark),
      ...(servers && { [servers]: JSON.stringify({ mcpServers: launch.mcpServers }) }),
      [prompt]: launch.systemPrompt,
      [settings]: JSON.stringify({ ...confinement.settings, ...sessionSettings(launch), hooks }),
      [script]: [
        // It holds the environment, secrets and all, so it removes itself once it is open.
        '/bin/rm -f "$0"',
        ...exportLines({ ...NO_UNASKED_CALLS, ...env, ...own, ...confinement.env, ...FORCED_VARIABLES }),
        ...(env.MUSTER_SECRETS ? [EXPORT_SECRETS] : []),
        markByLimit(limitMarkOf(launch.agentId), '$$'),
        markCommandsWith(mark),
        `cd ${shellWord(launch.workingDirectory)} || exit`,
        ...(launch.setupCommand
          ? setupLines(
              descriptorMark(mark) + withOwnSettings(launch.setupCommand, { isMerged: true }),
              join(agentDir, 'setup.log'),
            )
          : []),
        ...run([program, ...confinement.flags, ...flags, ...site.flags]),
        '',
      ].join('\n'),
    },
  };
}

/** Its output goes to a file, so that none of it can be taken for one of Claude Code's dialogs. */
function setupLines(command: string, logPath: string): string[] {
  const log = shellWord(logPath);
  return [
    `echo ${shellWord(SETTING_UP)}`,
    `/bin/sh -c ${shellWord(command)} </dev/null >${log} 2>&1`,
    'setup_code=$?',
    String.raw`printf '\033[H\033[2J\033[3J'`,
    `if [ $setup_code != 0 ]; then tail -n 30 ${log}; echo "${SETUP_FAILED} $setup_code"; exit 1; fi`,
  ];
}

/** Running agents keep their bridge, which Claude Code can read again, so each build has a folder of its own. */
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
