import { mkdir, mkdtemp, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Client, type ClientOptions } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Environment } from '../../host/host.ts';
import { localHost } from '../../host/local-host.ts';
import { poll } from '../../host/poll.ts';
import { endProcesses, findMarked } from '../../host/processes.ts';

export interface UserOptions {
  /** The `muster` program, and Claude Code's. */
  muster: string;
  claude: string;
  modelUrl: string;
  /** Folders with the other programs, such as tmux. */
  path?: string[];
  projectName?: string;
}

const CLEAN_UP_MS = 30_000;
const MARK = 'MUSTER_THROWAWAY';

/** A user with a home, a project and a Muster of their own, who inherits nothing and whose model is on loopback. */
export async function createThrowawayUser({
  muster,
  claude,
  modelUrl,
  path = [],
  projectName = 'project',
}: UserOptions) {
  // Not the system's own temporary folder: on macOS its path leaves no room for a socket's name.
  const root = await realpath(await mkdtemp('/tmp/muster-'));
  const folders = {
    home: join(root, 'home'),
    project: join(root, projectName),
    state: join(root, 'state'),
    temp: join(root, 'tmp'),
  };
  await Promise.all(Object.values(folders).map((folder) => mkdir(folder, { mode: 0o700 })));
  const env: Environment = {
    HOME: folders.home,
    MUSTER_HOME: folders.state,
    SHELL: '/bin/sh',
    // Unset, it would be asked of launchd, which has the real user's.
    SSH_AUTH_SOCK: '',
    PATH: [...path, dirname(process.execPath), '/usr/bin', '/bin'].join(':'),
    TMPDIR: folders.temp,
    XDG_RUNTIME_DIR: folders.temp,
    [MARK]: root,
  };
  const agentEnv: Environment = {
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_AUTH_TOKEN: 'scripted',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // The first does not cover this download.
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    CLAUDE_CODE_TMPDIR: folders.temp,
    DISABLE_AUTOUPDATER: '1',
  };
  const settings = { claude_command: claude, agent_env: agentEnv, tabs: 'none', notifications: false };
  const projects: Record<string, object> = {};
  const claudeState = { hasCompletedOnboarding: true, projects };
  /** Adds to what Claude Code remembers of this user. Call it while no agent runs. */
  const setClaudeState = (more: object) =>
    writeFile(join(folders.home, '.claude.json'), JSON.stringify(Object.assign(claudeState, more)));
  /** Spares this user Claude Code's first-run dialogs. Call it while no agent runs. */
  const trust = (folder: string) => {
    projects[folder] = { hasTrustDialogAccepted: true };
    return setClaudeState({});
  };
  await writeFile(join(folders.state, 'config.json'), JSON.stringify(settings));
  await trust(folders.project);

  return {
    root,
    ...folders,
    env,
    settings,
    trust,
    setClaudeState,

    async connect(moreEnv: Environment = {}, flags: string[] = [], options: ClientOptions = {}) {
      const client = new Client({ name: 'muster-demo', version: '1.0.0' }, options);
      // The transport adds some of this process's variables unless they are set.
      const blank = { LOGNAME: '', USER: '', TERM: '' };
      const transport = new StdioClientTransport({
        command: process.execPath,
        args: [muster, 'mcp', ...flags],
        env: { ...blank, ...env, ...moreEnv },
        cwd: '/',
      });
      await client.connect(transport);
      return { client, pid: transport.pid };
    },

    /** Every process started for this user has the mark, so none is missed and no other is touched. */
    async remove() {
      const endAll = async () => {
        const left = await findMarked(localHost, MARK, root);
        await endProcesses(localHost, left, 0);
        return left.length === 0;
      };
      // A process that is just starting shows no environment, so none must be found twice running.
      // A second Ctrl+C can also end the search itself.
      const isClear = async () => (await endAll()) && endAll();
      if (!(await poll(() => isClear().catch(() => false), CLEAN_UP_MS)))
        throw new Error('Some of its processes would not end');
      await localHost.remove(root);
    },
  };
}

export type ThrowawayUser = Awaited<ReturnType<typeof createThrowawayUser>>;
