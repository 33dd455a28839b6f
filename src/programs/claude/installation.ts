import { dirname } from 'node:path';
import type { Environment } from '../../host/host.ts';
import { foldersOf } from '../../host/login-environment.ts';
import type { Machine } from '../../host/machine.ts';
import type { Launch } from '../../ports/program.ts';
import { agentEnvironment, billingWarning, hideSecrets } from './environment.ts';
import { findClaude } from './find-claude.ts';
import { folderEnvironment } from './folder-environment.ts';
import { whyModsAreOff, type Installation } from './mods-check.ts';

export interface ClaudeSettings {
  claude_command?: string;
  agent_env: Environment;
}

type Found = Installation & { warnings: string[] };

const FOLDER_KEY_WARNING =
  'This agent lacks the ANTHROPIC_API_KEY that its folder sets, since Claude Code would bill that key. To use it, set it under agent_env in config.json.';

const FRESH_LOGIN_MS = 3000;

/** Where Claude Code is on one machine, and the environment that it runs in. */
export class ClaudeInstallation {
  #lastEnv: Environment = {};

  constructor(
    readonly machine: Machine,
    private readonly settings: () => ClaudeSettings,
  ) {}

  /** What an agent has, and so also its git and its checks. */
  async environment(): Promise<Environment> {
    return agentEnvironment((await this.machine.login()).env, this.settings().agent_env);
  }

  async find(): Promise<Found> {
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

  /** Like `find`, with what the agent's own folder adds to the environment. */
  async findFor(launch: Launch): Promise<Found> {
    const { program, env: login, warnings } = await this.find();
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

  async whyModsAreOff(cwd: string): Promise<string | null> {
    return whyModsAreOff(this.machine.host, await this.find(), this.machine.stateDir, cwd);
  }

  /** Null if the tmux session is gone. The secrets of this environment are hidden. */
  async screen(name: string, options?: { history?: number; colours?: boolean }): Promise<string | null> {
    const screen = await (await this.machine.tmux()).screen(name, options);
    return screen && this.hideSecrets(screen);
  }

  async hideSecrets(text: string): Promise<string> {
    if (!this.#lastEnv.PATH) await this.find().catch(() => {});
    return hideSecrets(text, this.#lastEnv);
  }
}
