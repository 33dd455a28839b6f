// What direnv and mise would add to a terminal that entered the agent's folder.
import { dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { jsonOf } from '../../core/json.ts';
import { isAtLeast, type SecurityLevel } from '../../core/security.ts';
import { endOf, oneLine } from '../../core/text.ts';
import { complaintOf, type Environment, type Host } from '../../host/host.ts';
import { searchFolders } from '../../host/login-environment.ts';
import { findRepository } from './confined-git.ts';

interface Loader {
  program: string;
  files: string[];
  /** They print the variables to set, as JSON, or fail if the user has not allowed the file. */
  printArguments: string[];
  allowCommand: string;
}

const LOADERS: Loader[] = [
  {
    program: 'mise',
    files: [
      'mise.local.toml',
      '.mise.local.toml',
      'mise.toml',
      '.mise.toml',
      '.config/mise.toml',
      '.config/mise/config.toml',
      '.mise/config.toml',
      '.tool-versions',
    ],
    printArguments: ['env', '--json'],
    allowCommand: 'mise trust',
  },
  { program: 'direnv', files: ['.envrc'], printArguments: ['export', 'json'], allowCommand: 'direnv allow' },
];

/** An `.envrc` may build a whole Nix shell, and a start cannot wait for that. */
const LOAD_MS = 20_000;
const COMPLAINT_CHARACTERS = 300;

const variables = z.record(z.string(), z.string().nullable());

interface Place {
  workingDirectory: string;
  level: SecurityLevel;
  inWorktree?: boolean;
}

export async function folderEnvironment(host: Host, login: Environment, place: Place) {
  const candidates = (program: string) => searchFolders(login).map((folder) => join(folder, program));
  const installed = await host.filesAmong(LOADERS.flatMap(({ program }) => candidates(program)));
  let env = login;
  const warnings: string[] = [];
  for (const loader of LOADERS) {
    const program = candidates(loader.program).find((path) => installed.includes(path));
    const loaded = program ? await load(host, env, { ...loader, program }, place) : env;
    if (typeof loaded === 'string') warnings.push(loaded);
    else env = loaded;
  }
  return { env, warnings };
}

/** The environment, or a warning that says why it is lacking. */
async function load(host: Host, env: Environment, loader: Loader, place: Place): Promise<Environment | string> {
  const { workingDirectory: cwd, level } = place;
  const fileFor = async (folder: string) =>
    (await host.filesAmong(foldersUpFrom(folder).flatMap((each) => loader.files.map((name) => join(each, name)))))[0];
  const file = await fileFor(cwd);
  const restart = 'then stop and resume the agent';
  if (!file) {
    const mainFolder = place.inWorktree && (await findRepository(host, env, cwd))?.mainFolder;
    const leftBehind = mainFolder && (await fileFor(mainFolder));
    return leftBehind
      ? `This agent lacks what ${leftBehind} sets, because its worktree has no such file. Put what it needs under agent_env in config.json, ${restart}.`
      : env;
  }
  if (isAtLeast(level, 'HIGH'))
    return `This agent lacks what ${file} sets, because at level ${level} Muster runs nothing that an agent could have written. Put what it needs under agent_env in config.json.`;

  const result = await host.run([loader.program, ...loader.printArguments], { cwd, env, timeoutMs: LOAD_MS });
  const changes = result.code === 0 ? variables.safeParse(jsonOf(result.stdout || '{}')).data : undefined;
  if (!changes) {
    const complaint = endOf(
      oneLine(stripVTControlCharacters(complaintOf({ ...result, stdout: '' }))),
      COMPLAINT_CHARACTERS,
    );
    return `This agent lacks what ${file} sets (${complaint}). If you trust it, run \`${loader.allowCommand}\` in ${cwd}, ${restart}.`;
  }
  return Object.fromEntries(
    Object.entries({ ...env, ...changes }).flatMap(([name, value]) => (value === null ? [] : [[name, value]])),
  );
}

export const foldersUpFrom = (folder: string): string[] =>
  folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
