import { join } from 'node:path';
import { operationError } from '../core/errors.ts';
import { hostName } from '../core/placement.ts';
import { firstExecutable } from './files.ts';
import type { Environment, Host } from './host.ts';
import { readLoginEnvironment, searchFolders, type LoginEnvironment } from './login-environment.ts';
import { Tmux } from './tmux.ts';

/** After this the next launch reads it again, so a change to an rc file needs no restart. */
const LOGIN_FRESH_MS = 60_000;

/** A host, with the user's environment and Muster's tmux server on it. */
export class Machine {
  #login: { readAt: number; result: Promise<LoginEnvironment> } | null = null;
  #tmux: Promise<Tmux> | null = null;

  constructor(
    readonly host: Host,
    readonly stateDir: string,
    readonly baseEnv: Environment,
    /** Null for this machine. */
    readonly name: string | null = null,
  ) {}

  /** For errors. */
  get where(): string {
    return this.name ? ` on host ${hostName(this.name)}` : '';
  }

  get home(): string {
    return this.baseEnv.HOME ?? '/';
  }

  login({ maxAgeMs = LOGIN_FRESH_MS } = {}): Promise<LoginEnvironment> {
    if (!this.#login || Date.now() - this.#login.readAt > maxAgeMs) {
      const result = readLoginEnvironment(this.host, this.baseEnv);
      const login = (this.#login = { readAt: Date.now(), result });
      result.catch(() => {
        if (this.#login === login) this.#login = null;
      });
    }
    return this.#login.result;
  }

  /** The login shell is slow to ask, so it is asked last. */
  async findProgram(name: string): Promise<string | null> {
    const lookIn = (env: Environment) =>
      firstExecutable(
        this.host,
        searchFolders(env).map((folder) => join(folder, name)),
      );
    return (await lookIn(this.baseEnv)) ?? lookIn((await this.login()).env);
  }

  tmux(): Promise<Tmux> {
    this.#tmux ??= this.#findTmux().catch((error: unknown) => {
      this.#tmux = null;
      throw error;
    });
    return this.#tmux;
  }

  async #findTmux(): Promise<Tmux> {
    const program = await this.findProgram('tmux');
    if (!program)
      throw operationError(
        `tmux is not installed${this.where}. Run \`brew install tmux\` or \`sudo apt install tmux\`.`,
      );
    return new Tmux(this.host, program, this.stateDir, this.baseEnv);
  }
}
