import { messageOf, operationError } from '../core/errors.ts';
import type { Diagnosis } from '../operations/team.ts';
import type { ClaudeInstallation } from '../programs/claude/installation.ts';
import { claudeVersion, isLoggedIn } from '../programs/claude/mods-check.ts';
import { whySandboxFails } from '../programs/claude/sandbox-check.ts';

/** A check says what it found, returns a warning, or throws the fix. */
export type Finding = string | { warning: string };
export type Checks = Record<string, () => Finding | Promise<Finding>>;

const OLDEST = { node: '20.19', tmux: '3.2', git: '2.38' };

export function requireVersion(name: keyof typeof OLDEST, version: string): string {
  if (version.localeCompare(OLDEST[name], 'en', { numeric: true }) >= 0) return version;
  throw operationError(`${version} is too old. Install ${name} ${OLDEST[name]} or later.`);
}

function machineChecks(installation: ClaudeInstallation): Checks {
  const { machine } = installation;
  return {
    async tmux() {
      const [program = ''] = (await machine.tmux()).attachCommand('');
      const { stdout } = await machine.host.run([program, '-V']);
      return `${requireVersion('tmux', /\d\S*/.exec(stdout)?.[0] ?? OLDEST.tmux)}, ${program}`;
    },
    async git() {
      const { code, stdout } = await machine.host.run(['git', '--version'], { env: await installation.environment() });
      if (code !== 0)
        return { warning: `git is not installed${machine.where}, so agents cannot have worktrees. Install it.` };
      return requireVersion('git', /\d\S*/.exec(stdout)?.[0] ?? OLDEST.git);
    },
    async ps() {
      const program = await machine.findProgram('ps');
      if (!program) throw operationError('It is not installed. Run `sudo apt install procps`.');
      return program;
    },
    async 'Claude Code'() {
      const claude = await installation.find();
      const version = await claudeVersion(machine.host, claude);
      if (!version)
        throw operationError(`${claude.program} does not run. Install Claude Code again, or correct claude_command.`);
      return claude.warnings.length > 0 ? { warning: claude.warnings.join(' ') } : `${version}, ${claude.program}`;
    },
  };
}

/** These mean nothing without a Claude Code that runs. */
function claudeChecks(installation: ClaudeInstallation): Checks {
  return {
    async Mods() {
      const reason = await installation.whyModsAreOff(installation.machine.home);
      if (reason) throw operationError(reason);
      return 'on';
    },
    async Login() {
      if (await isLoggedIn(installation.machine.host, await installation.find())) return 'logged in';
      throw operationError('Claude Code is not logged in. Run `claude` once in a terminal and log in.');
    },
    async Sandbox() {
      const reason = await whySandboxFails(installation.machine.host, (await installation.find()).env);
      return reason ? { warning: `Agents cannot start at security level HIGH. ${reason}` } : 'ready for level HIGH';
    },
  };
}

export function runChecks(checks: Checks): Promise<Diagnosis[]> {
  return Promise.all(
    Object.entries(checks).map(async ([name, check]): Promise<Diagnosis> => {
      try {
        const finding = await check();
        return typeof finding === 'string'
          ? { name, result: 'ok', detail: finding }
          : { name, result: 'warning', detail: finding.warning };
      } catch (error) {
        return { name, result: 'failed', detail: messageOf(error) };
      }
    }),
  );
}

/** All that a machine needs in order to run agents. */
export async function checkMachine(installation: ClaudeInstallation): Promise<Diagnosis[]> {
  const found = await runChecks(machineChecks(installation));
  const hasClaude = found.some(({ name, result }) => name === 'Claude Code' && result !== 'failed');
  return hasClaude ? [...found, ...(await runChecks(claudeChecks(installation)))] : found;
}
