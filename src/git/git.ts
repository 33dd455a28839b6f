import { operationError } from '../core/errors.ts';
import { endOf } from '../core/text.ts';
import type { Worktree } from '../core/worktree.ts';
import { complaintOf, type Environment, type Host, MAX_OUTPUT_BYTES, type RunResult } from '../host/host.ts';
import { withMark } from './orphans.ts';

export interface GitSite {
  host: Host;
  env: Environment;
  /** Muster's state folder on that host. */
  stateDir: string;
  /** Git must run nothing that an agent could have written. */
  hardened: boolean;
  /** Names of the empty, read-only files that a sandbox leaves in an agent's folder. */
  placeholders: readonly string[];
  /** Whether an untracked file is the agent program's own scratch, and so nobody's work. */
  isLitter(path: string): boolean;
}

const TIMEOUT_MS = 10 * 60_000;
const MAX_COMPLAINT = 2000;

export const fieldsOf = (output: string): string[] => output.split('\0').slice(0, -1);
export const linesOf = (output: string): string[] => output.split('\n').filter(Boolean);
export const asInput = (fields: readonly string[]): string => fields.map((field) => `${field}\0`).join('');
export const literal = (path: string): string => `:(literal)${path}`;
export const branchRef = (branch: string): string => `refs/heads/${branch}`;

export const baseRef = ({ base, remote }: Pick<Worktree, 'base' | 'remote'>): string =>
  remote ? `refs/remotes/${remote}/${base}` : branchRef(base);

export const failure = (what: string, result: RunResult) =>
  operationError(`Could not ${what}: ${endOf(complaintOf(result), MAX_COMPLAINT)}`);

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
    return this.#spawn((mark) => ['git', '-c', mark, ...args], input);
  }

  async run(args: readonly string[], input?: string): Promise<string> {
    return outputOf(`run git ${args[0]} in ${this.folder}`, await this.attempt(args, input));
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
    return result.code === 1 ? null : outputOf(`run git ${args[0]} in ${this.folder}`, result).replace(/\n$/, '');
  }

  async script(what: string, script: string, args: readonly string[] = [], input?: string): Promise<string> {
    return outputOf(what, await this.#spawn((mark) => ['/bin/sh', '-ec', script, mark, ...args], input));
  }

  /** Runs the script with the paths as its arguments, in as many batches as the system needs. */
  async scriptOver(what: string, script: string, paths: readonly string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const result = await this.#spawn((mark) => ['xargs', '-0', '/bin/sh', '-ec', script, mark], asInput(paths));
    return fieldsOf(outputOf(what, result));
  }

  #spawn(argv: (mark: string) => string[], input?: string): Promise<RunResult> {
    const { host, stateDir } = this.site;
    const options = { cwd: this.folder, env: this.env, input, timeoutMs: TIMEOUT_MS };
    return withMark(host, stateDir, (mark) => host.run(argv(mark), options));
  }
}

/** A list that has lost its start must not pass for the whole. */
export function outputOf(what: string, result: RunResult): string {
  if (result.code !== 0) throw failure(what, result);
  if (result.truncated) throw operationError(`Could not ${what}: it printed over ${MAX_OUTPUT_BYTES / 2 ** 20} MiB.`);
  return result.stdout;
}
