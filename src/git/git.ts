import { operationError } from '../domain/errors.ts';
import { endOf } from '../domain/text.ts';
import { complaintOf, type Environment, type Host, type RunResult } from '../host/host.ts';

export interface GitSite {
  host: Host;
  env: Environment;
  /** Git must run nothing that an agent could have written. */
  hardened: boolean;
  /** Names of the empty, read-only files that a sandbox leaves in an agent's folder. */
  placeholders: readonly string[];
}

const TIMEOUT_MS = 10 * 60_000;
const MAX_COMPLAINT = 2000;

export const fieldsOf = (output: string): string[] => output.split('\0').slice(0, -1);
export const linesOf = (output: string): string[] => output.split('\n').filter(Boolean);
export const asInput = (fields: readonly string[]): string => fields.map((field) => `${field}\0`).join('');
export const literal = (path: string): string => `:(literal)${path}`;
export const branchRef = (branch: string): string => `refs/heads/${branch}`;

export const failure = (what: string, result: RunResult) =>
  operationError(`Could not ${what}: ${endOf(complaintOf(result), MAX_COMPLAINT)}\nPut that right, then try again.`);

/** Runs git, and the few shell scripts that stand in for file access, in one folder and environment. */
export class Git {
  constructor(
    readonly site: GitSite,
    readonly folder: string,
    readonly env: Environment,
  ) {}

  with(env: Environment): Git {
    return new Git(this.site, this.folder, { ...this.env, ...env });
  }

  attempt(args: readonly string[], input?: string): Promise<RunResult> {
    return this.#spawn(['git', ...args], input);
  }

  async run(args: readonly string[], input?: string): Promise<string> {
    const result = await this.attempt(args, input);
    if (result.code !== 0) throw failure(`run git ${args[0]} in ${this.folder}`, result);
    return result.stdout;
  }

  async line(args: readonly string[], input?: string): Promise<string> {
    return (await this.run(args, input)).replace(/\n$/, '');
  }

  async fields(args: readonly string[], input?: string): Promise<string[]> {
    return fieldsOf(await this.run(args, input));
  }

  /** For the commands whose exit code 1 means "no", which gives null. */
  async ask(args: readonly string[], input?: string): Promise<string | null> {
    const result = await this.attempt(args, input);
    if (result.code > 1) throw failure(`run git ${args[0]} in ${this.folder}`, result);
    return result.code === 0 ? result.stdout.replace(/\n$/, '') : null;
  }

  async script(what: string, script: string, args: readonly string[] = []): Promise<string> {
    const result = await this.#spawn(['/bin/sh', '-ec', script, 'sh', ...args]);
    if (result.code !== 0) throw failure(what, result);
    return result.stdout;
  }

  /** Runs the script with the paths as its arguments, in as many batches as the system needs. */
  async scriptOver(what: string, script: string, paths: readonly string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const result = await this.#spawn(['xargs', '-0', '/bin/sh', '-ec', script, 'sh'], asInput(paths));
    if (result.code !== 0) throw failure(what, result);
    return fieldsOf(result.stdout);
  }

  #spawn(argv: readonly string[], input?: string): Promise<RunResult> {
    return this.site.host.run(argv, { cwd: this.folder, env: this.env, input, timeoutMs: TIMEOUT_MS });
  }
}
