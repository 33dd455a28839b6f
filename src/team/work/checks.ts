import { stripVTControlCharacters } from 'node:util';
import type { Agent } from '../../domain/agent.ts';
import type { Session } from '../../domain/session.ts';
import { endOf, showControls } from '../../domain/text.ts';
import { endProcesses, findMarked, listProcesses, treeOf } from '../../host/processes.ts';
import type { Team } from '../team.ts';

const CHECK_TIMEOUT_MS = 30 * 60_000;
const LOG_CHARACTERS = 6000;
/** Not the agent's own mark: a check goes on if its agent crashes or is parked. */
const CHECK_MARK = 'MUSTER_CHECK_OF';

export interface CheckResult {
  passed: boolean;
  log: string;
}

/** Runs the session's check in a folder, after its set-up if the folder is new. */
export async function runCheck(
  team: Team,
  session: Session,
  agent: Agent,
  folder: string,
  { isNew = false } = {},
): Promise<CheckResult> {
  const runner = team.hosts.runner(agent);
  const env = { ...(await runner.environment()), MUSTER_PORT: String(agent.port ?? ''), [CHECK_MARK]: agent.id };
  const commands = { setup_command: isNew ? session.setupCommand : null, check_command: session.checkCommand };
  // A daemon that died may have left the same check running.
  await endChecks(team, agent);
  try {
    for (const [name, command] of Object.entries(commands)) {
      if (!command) continue;
      const argv = ['/bin/sh', '-c', 'exec /bin/sh -c "$1" 2>&1', 'sh', command];
      const { code, stdout, stderr, timedOut } = await runner.machine.host.run(argv, {
        cwd: folder,
        env,
        timeoutMs: CHECK_TIMEOUT_MS,
      });
      if (code === 0) continue;
      const output = showControls(stripVTControlCharacters(endOf(stdout + stderr, LOG_CHARACTERS))).trimEnd();
      const verdict = timedOut ? `did not end within ${CHECK_TIMEOUT_MS / 60_000} minutes` : `exited with code ${code}`;
      return { passed: false, log: `${output}\n(${name} ${verdict})`.trimStart() };
    }
    return { passed: true, log: '' };
  } finally {
    await endChecks(team, agent);
  }
}

export async function endChecks({ hosts }: Team, agent: Agent): Promise<void> {
  const { host } = hosts.runner(agent).machine;
  const marked = await findMarked(host, CHECK_MARK, agent.id);
  if (marked.length === 0) return;
  await endProcesses(
    host,
    treeOf(await listProcesses(host), marked, process.pid).map(({ pid }) => pid),
    1000,
  );
}
