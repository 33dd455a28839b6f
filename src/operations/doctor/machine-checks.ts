import { messageOf, operationError } from '../../core/errors.ts';
import { claudeVersion, isLoggedIn } from '../../programs/claude/mods-check.ts';
import type { ClaudeRunner } from '../../programs/claude/runner.ts';
import { whySandboxFails } from '../../programs/claude/sandbox-check.ts';

/** A check says what it found, returns a warning, or throws the fix. */
export type Finding = string | { warning: string };
export type Checks = Record<string, () => Finding | Promise<Finding>>;

export interface Verdict {
  name: string;
  result: 'ok' | 'warning' | 'failed';
  detail: string;
}

const OLDEST = { node: '20.19', tmux: '3.2', git: '2.38' };

export function requireVersion(name: keyof typeof OLDEST, version: string): string {
  if (version.localeCompare(OLDEST[name], 'en', { numeric: true }) >= 0) return version;
  throw operationError(`${version} is too old. Install ${name} ${OLDEST[name]} or later.`);
}

function machineChecks(runner: ClaudeRunner): Checks {
  const { machine } = runner;
  return {
    async tmux() {
      const [program = ''] = (await machine.tmux()).attachCommand('');
      const { stdout } = await machine.host.run([program, '-V']);
      return `${requireVersion('tmux', /\d\S*/.exec(stdout)?.[0] ?? OLDEST.tmux)}, ${program}`;
    },
    async git() {
      const { code, stdout } = await machine.host.run(['git', '--version'], { env: await runner.environment() });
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
      const claude = await runner.installation();
      const version = await claudeVersion(machine.host, claude);
      if (!version)
        throw operationError(`${claude.program} does not run. Install Claude Code again, or correct claude_command.`);
      return claude.warnings.length > 0 ? { warning: claude.warnings.join(' ') } : `${version}, ${claude.program}`;
    },
  };
}

/** These mean nothing without a Claude Code that runs. */
function claudeChecks(runner: ClaudeRunner): Checks {
  return {
    async Mods() {
      const reason = await runner.whyModsAreOff(runner.machine.home);
      if (reason) throw operationError(reason);
      return 'on';
    },
    async Login() {
      if (await isLoggedIn(runner.machine.host, await runner.installation())) return 'logged in';
      throw operationError('Claude Code is not logged in. Run `claude` once in a terminal and log in.');
    },
    async Sandbox() {
      const reason = await whySandboxFails(runner.machine.host, (await runner.installation()).env);
      return reason ? { warning: `Agents cannot start at security level HIGH. ${reason}` } : 'ready for level HIGH';
    },
  };
}

export function runChecks(checks: Checks): Promise<Verdict[]> {
  return Promise.all(
    Object.entries(checks).map(async ([name, check]): Promise<Verdict> => {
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
export async function checkMachine(runner: ClaudeRunner): Promise<Verdict[]> {
  const found = await runChecks(machineChecks(runner));
  const hasClaude = found.some(({ name, result }) => name === 'Claude Code' && result !== 'failed');
  return hasClaude ? [...found, ...(await runChecks(claudeChecks(runner)))] : found;
}
