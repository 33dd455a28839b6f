import { dirname, join } from 'node:path';
import { operationError } from '../../core/errors.ts';
import type { AgentId } from '../../core/names.ts';
import { findMarkedByDescriptor } from '../../host/descriptor-mark.ts';
import { hasContent, readIfThere } from '../../host/files.ts';
import type { Environment } from '../../host/host.ts';
import { foldersOf } from '../../host/login-environment.ts';
import type { Machine } from '../../host/machine.ts';
import { poll } from '../../host/poll.ts';
import { endProcesses, findMarked, findMarkedByLimit, listProcesses, treeOf } from '../../host/processes.ts';
import { agentFolder, statePaths } from '../../settings/paths.ts';
import { confine } from './confinement.ts';
import { AGENT_MARK, agentEnvironment, billingWarning, hideSecrets, limitMarkOf, MARK_FILE } from './environment.ts';
import { findClaude } from './find-claude.ts';
import { folderEnvironment } from './folder-environment.ts';
import { bridgeFiles, launchFiles, type Launch } from './launch-files.ts';
import { whyModsAreOff, type Installation } from './mods-check.ts';
import { readStartupScreen, type StartupScreen } from './screens.ts';

export interface ClaudeSettings {
  claude_command?: string;
  agent_env: Environment;
}

const FOLDER_KEY_WARNING =
  'This agent lacks the ANTHROPIC_API_KEY that its folder sets, since Claude Code would bill that key. To use it, set it under agent_env in config.json.';

const CLAUDE_GRACE_MS = 3000;
const FRESH_LOGIN_MS = 3000;
const CHILD_GRACE_MS = 1000;
/** A frozen link holds a poll open, so a bridge on another machine has to give its polls up soon. */
const REMOTE_POLL_MS = 10_000;

/** Starts, watches and ends Claude Code on one machine. */
export class ClaudeRunner {
  #bridgeDir: Promise<string> | null = null;
  #lastEnv: Environment = {};

  constructor(
    readonly machine: Machine,
    private readonly settings: () => ClaudeSettings,
  ) {}

  /** What an agent has, and so also its git and its checks. */
  async environment(): Promise<Environment> {
    return agentEnvironment((await this.machine.login()).env, this.settings().agent_env);
  }

  async installation(): Promise<Installation & { warnings: string[] }> {
    const { claude_command: command, agent_env: additions } = this.settings();
    const look = async (maxAgeMs?: number) => {
      const login = await this.machine.login({ maxAgeMs });
      const env = agentEnvironment(login.env, additions);
      const program = await findClaude(this.machine, env, command);
      // A copy under nvm may need the Node that stands beside it.
      if (!command && !foldersOf(env.PATH).includes(dirname(program))) env.PATH = `${env.PATH}:${dirname(program)}`;
      this.#lastEnv = env;
      return { program, env, warnings: [login.warning, billingWarning(env)].filter((text) => text !== null) };
    };
    // The user may have installed it since their shell was last asked.
    return look().catch(() => look(FRESH_LOGIN_MS));
  }

  async start(launch: Launch, { reuse, bridgeSource }: { reuse: boolean; bridgeSource: string }) {
    const { host, stateDir } = this.machine;
    const [{ program, env, warnings }, tmux, bridgeDir] = await Promise.all([
      this.#installationFor(launch),
      this.machine.tmux(),
      this.#installBridge(bridgeSource),
    ]);
    const own = {
      [AGENT_MARK]: launch.agentId,
      MUSTER_PORT: String(launch.port),
      ...(this.machine.name && { MUSTER_POLL_MS: String(REMOTE_POLL_MS) }),
      MUSTER_RUN_ID: launch.runId,
      MUSTER_BRIDGE_SOCKET: statePaths(stateDir).bridgeSocket,
      MUSTER_UNSENT_FILE: this.#unsentFile(launch.agentId),
    };
    const agentDir = agentFolder(stateDir, launch.agentId);
    const confinement = await confine(this.machine, env, launch);
    const { files, command } = launchFiles(launch, {
      program,
      env: { ...env, ...own },
      agentDir,
      bridgeDir,
      confinement,
    });
    await host.writeFiles(files);
    const pid = await tmux.start(launch.agentId, command, { reuse });
    return { pid, warnings, attachCommand: host.interactive(tmux.attachCommand(launch.agentId)) };
  }

  canResume(transcriptPath: string): Promise<boolean> {
    return hasContent(this.machine.host, transcriptPath);
  }

  /** The events that its bridge last failed to send, or nothing. */
  unsentEvents(agentId: AgentId): Promise<string> {
    return readIfThere(this.machine.host, this.#unsentFile(agentId));
  }

  /** Ends Claude Code and everything that it started, and says whether Claude Code had to be forced. */
  async end(agentId: AgentId): Promise<{ forced: boolean }> {
    const { host } = this.machine;
    const pane = (await (await this.machine.tmux()).panes()).get(agentId);
    const claude = pane && !pane.exit ? [pane.pid] : [];
    // Taken first: once Claude Code is gone, a child that dropped the mark can no longer be traced.
    const family = claude.length > 0 ? treeOf(await listProcesses(host), claude, process.pid) : [];
    const outcome = await endProcesses(host, claude, CLAUDE_GRACE_MS);
    let roots = family.map(({ pid }) => pid);
    // A child may start another while it is being ended, so look until there is none.
    const cleared = await poll(async () => {
      const marked = await Promise.all([
        findMarked(host, AGENT_MARK, agentId),
        findMarkedByLimit(host, limitMarkOf(agentId)),
        findMarkedByDescriptor(host, join(agentFolder(this.machine.stateDir, agentId), MARK_FILE)),
      ]);
      roots.push(...marked.flat());
      const left = roots.length > 0 ? treeOf(await listProcesses(host), roots, process.pid) : [];
      roots = [];
      await endProcesses(
        host,
        left.map(({ pid }) => pid),
        CHILD_GRACE_MS,
      );
      return left.length === 0;
    }, CLAUDE_GRACE_MS * 2);
    if (outcome === 'survived' || !cleared)
      throw operationError('Some of its processes would not end, even when killed');
    return { forced: outcome === 'forced' };
  }

  async closeTerminal(agentId: AgentId): Promise<void> {
    await (await this.machine.tmux()).kill(agentId);
  }

  removeFiles(agentId: AgentId): Promise<void> {
    return this.machine.host.remove(agentFolder(this.machine.stateDir, agentId));
  }

  async screen(agentId: AgentId, options?: { history?: number; colours?: boolean }): Promise<string | null> {
    const screen = await (await this.machine.tmux()).screen(agentId, options);
    if (!this.#lastEnv.PATH) await this.installation().catch(() => {});
    return screen && hideSecrets(screen, this.#lastEnv);
  }

  async startupScreen(agentId: AgentId): Promise<StartupScreen> {
    return readStartupScreen((await this.screen(agentId)) ?? '');
  }

  async whyModsAreOff(cwd: string): Promise<string | null> {
    return whyModsAreOff(this.machine.host, await this.installation(), this.machine.stateDir, cwd);
  }

  async #installationFor(launch: Launch): Promise<Installation & { warnings: string[] }> {
    const { program, env: login, warnings } = await this.installation();
    const folder = await folderEnvironment(this.machine.host, login, launch);
    // agent_env has the last word, except that a folder may add to its PATH.
    const { PATH: _, ...additions } = this.settings().agent_env;
    const { ANTHROPIC_API_KEY: key, ...rest } = folder.env;
    // A project's key is for its own code, and would take the place of the user's subscription.
    const addsKey = Boolean(key) && !login.ANTHROPIC_API_KEY;
    const env = { ...(addsKey ? rest : folder.env), ...additions };
    if (addsKey) folder.warnings.push(FOLDER_KEY_WARNING);
    return {
      program,
      env,
      warnings: [...new Set([...warnings, ...folder.warnings, billingWarning(env) ?? []].flat())],
    };
  }

  #unsentFile(agentId: AgentId): string {
    return join(agentFolder(this.machine.stateDir, agentId), 'unsent.json');
  }

  /** Each launch looks again, since the files may have been deleted. Launches that overlap share one look. */
  #installBridge(source: string): Promise<string> {
    const { host, stateDir } = this.machine;
    this.#bridgeDir ??= (async () => {
      const { folder, files } = bridgeFiles(stateDir, source);
      // Writing a file again would reload the mod in any agent that watches its folder.
      for (const [path, content] of Object.entries(files)) {
        if (!(await hasContent(host, path))) await host.writeFiles({ [path]: content });
      }
      return folder;
    })().finally(() => (this.#bridgeDir = null));
    return this.#bridgeDir;
  }
}
