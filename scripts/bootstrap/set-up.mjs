import { fileURLToPath } from 'node:url';
import { runOrFail, SetUpError } from './commands.mjs';
import { ensureGitea } from './gitea.mjs';
import { ensureKubernetes } from './kubernetes.mjs';
import { ensureNpmPackages } from './npm-packages.mjs';
import { GOALS, programsFor } from './programs.mjs';
import { ensurePrograms } from './system-packages.mjs';

export async function setUp(goal) {
  if (!GOALS.includes(goal)) throw new SetUpError(`Usage: node scripts/bootstrap.mjs <${GOALS.join('|')}>`);
  process.chdir(fileURLToPath(new URL('../..', import.meta.url)));
  ensureNpmPackages();
  await ensurePrograms(programsFor(goal, process.platform));
  if (goal === 'test') ensureGitea();
  if (goal === 'test') ensureKubernetes();
  runOrFail(['npm', 'run', 'build']);
}
