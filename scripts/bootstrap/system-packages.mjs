import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { isOnPath, run, SetUpError, succeeds } from './commands.mjs';

const APT_UPDATE = ['apt-get', 'update'];

export async function ensurePrograms(programs) {
  const missing = programs.filter(isMissing);
  if (missing.length === 0) return;

  const usesBrew = process.platform === 'darwin' || (!isOnPath('apt-get') && isOnPath('brew'));
  const commands = usesBrew ? brewCommands(missing) : aptCommands(missing);
  const needsSudo = !usesBrew && process.getuid() !== 0;
  const listing = commands.map((argv) => `  ${needsSudo ? 'sudo ' : ''}${argv.join(' ')}`).join('\n');
  const leaveToUser = (reason) => new SetUpError(`${reason} Run this, then try again:\n${listing}`);

  console.error(`Muster needs programs that are not installed: ${namesOf(missing)}.`);
  if (usesBrew && !isOnPath('brew')) throw leaveToUser('Install Homebrew first, from https://brew.sh.');
  if (!usesBrew && !isOnPath('apt-get')) {
    throw new SetUpError(
      `There is no apt or Homebrew here. Install them with your package manager. With apt, that is:\n${listing}`,
    );
  }
  if (needsSudo && !isOnPath('sudo')) {
    throw new SetUpError(
      `Installing them needs root, and there is no sudo. Run this as root, then try again:\n${listing.replaceAll('sudo ', '')}`,
    );
  }

  const atTerminal = process.stdin.isTTY && process.stderr.isTTY;
  if (atTerminal && !(await confirm(`${listing}\nRun this now?`))) throw leaveToUser('They were not installed.');

  const sudo = atTerminal ? ['sudo'] : ['sudo', '-n'];
  if (needsSudo && !succeeds([...sudo, 'apt-get', '--version'], { stdio: ['inherit', 'ignore', 'inherit'] })) {
    throw leaveToUser('Installing them needs root, and sudo did not allow it.');
  }
  const options = {
    stdio: [atTerminal ? 'inherit' : 'ignore', 'inherit', 'inherit'],
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  };
  for (const argv of commands) {
    const succeeded = run(needsSudo ? [...sudo, ...argv] : argv, options);
    // One dead repository fails the update, though the packages we want may still be there.
    if (!succeeded && argv !== APT_UPDATE) throw leaveToUser('The installation failed.');
  }

  const stillMissing = missing.filter(isMissing);
  if (stillMissing.length > 0) {
    throw new SetUpError(`Still not on PATH: ${namesOf(stillMissing)}. Install or add to PATH, then try again.`);
  }
}

const isMissing = ({ program, alsoAt }) => !isOnPath(program) && !(alsoAt && existsSync(alsoAt));

const namesOf = (programs) => programs.map(({ program }) => program).join(', ');

function aptCommands(programs) {
  const packages = new Set(programs.flatMap(({ apt }) => apt));
  return [APT_UPDATE, ['apt-get', 'install', '-y', '--no-install-recommends', ...packages]];
}

function brewCommands(programs) {
  const formulae = programs.flatMap(({ brew }) => brew ?? []);
  return formulae.length > 0 ? [['brew', 'install', ...formulae]] : [];
}

/** Enter alone means yes; the end of input means no. */
function confirm(question) {
  process.stderr.write(`${question} [Y/n] `);
  const lines = createInterface({ input: process.stdin });
  return new Promise((resolve) => {
    lines.once('close', () => resolve(false));
    lines.once('line', (answer) => {
      resolve(/^(y|yes)?$/i.test(answer.trim()));
      lines.close();
    });
  });
}
