import { operationError } from '../core/errors.ts';
import { briefDuration } from '../core/text.ts';
import { searchFolders } from '../host/login-environment.ts';
import type { Machine } from '../host/machine.ts';
import { settingOf, type Server } from './server.ts';

const NOT_FOUND = 127;

/** A forge's token, which is kept nowhere but here. */
export class Token {
  #asking: Promise<string> | null = null;
  #known: string | null = null;

  constructor(
    private readonly machine: Machine,
    private readonly server: Server,
    private readonly timeoutMs: number,
  ) {}

  async get(): Promise<string> {
    return (this.#known ??= await (this.#asking ??= this.#ask().finally(() => (this.#asking = null))));
  }

  /** The next request runs the command again, unless another request has replaced `token` already. */
  forget(token = this.#known): void {
    if (this.#known === token) this.#known = null;
  }

  async #ask(): Promise<string> {
    const { machine, timeoutMs } = this;
    const command = this.server.token_command;
    const { env } = await machine.login();
    const options = { env: { ...env, PATH: searchFolders(env).join(':') }, cwd: machine.home, timeoutMs };
    // The line may hold the token itself, so the shell reads it from its input, where `ps` cannot see it.
    const { code, stdout, timedOut } = await (typeof command === 'string'
      ? machine.host.run(['/bin/sh'], { ...options, input: `{ ${command}\n} </dev/null\n` })
      : machine.host.run(command, options));
    const token = stdout.trim();
    if (timedOut) throw this.#failure(`did not finish within ${briefDuration(timeoutMs)}`);
    if (code === NOT_FOUND) throw this.#failure('names a program that is not installed');
    if (code !== 0) throw this.#failure(`failed with exit code ${code}`);
    if (!token) throw this.#failure('printed nothing');
    if (!/^[!-~]+$/.test(token)) throw this.#failure('printed something other than one token');
    return token;
  }

  /** Neither the command nor its output is quoted, since either may hold the token. */
  #failure(what: string): Error {
    const { server } = this;
    return operationError(
      server.isBuiltIn
        ? `There is no token for ${server.host}: \`gh auth token\` ${what}. Install the GitHub CLI and run \`gh auth login\`, or add ${server.host} to forges in config.json.`
        : `There is no token for ${server.host}: ${settingOf(server, 'token_command')} ${what}. Run it in a terminal to see why. It must print the token alone, and ask nothing.`,
    );
  }
}
