import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Agent } from '../../core/agent/agent.ts';
import type { Session } from '../../core/session.ts';
import { endOf, showControls } from '../../core/text.ts';
import type { CheckResult } from '../../git/merge-check.ts';
import { withOwnSettings } from '../../git/own-settings.ts';
import { descriptorMark, findMarkedByDescriptor } from '../../host/descriptor-mark.ts';
import type { Machine } from '../../host/machine.ts';
import { endProcesses, findMarked, listProcesses, treeOf } from '../../host/processes.ts';
import type { Team } from '../team.ts';

const CHECK_TIMEOUT_MS = 30 * 60_000;
const LOG_CHARACTERS = 6000;
/** Not the agent's own mark: a check goes on if its agent crashes or is parked. */
const CHECK_MARK = 'MUSTER_CHECK_OF';

const markFile = ({ stateDir }: Machine, { id }: Agent): string => join(stateDir, 'checks', `${id}.sh`);

/** Runs the session's check in a folder. A new folder is a worktree, and gets the session's set-up first. */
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
  const mark = markFile(runner.machine, agent);
  await runner.machine.host.writeFiles({ [mark]: descriptorMark(mark) });
  try {
    for (const [name, command] of Object.entries(commands)) {
      if (!command) continue;
      const argv = [
        '/bin/sh',
        '-c',
        `${descriptorMark(mark)}exec /bin/sh -c "$1" 2>&1`,
        'sh',
        isNew ? withOwnSettings(command) : command,
      ];
      const { code, stdout, stderr, timedOut } = await runner.machine.host.run(argv, {
        cwd: folder,
        env,
        timeoutMs: CHECK_TIMEOUT_MS,
        keepAwake: true,
      });
      if (code === 0) continue;
      const output = showControls(stripVTControlCharacters(endOf(stdout + stderr, LOG_CHARACTERS))).trimEnd();
      const verdict = timedOut ? `did not end within ${CHECK_TIMEOUT_MS / 60_000} minutes` : `exited with code ${code}`;
      return { passed: false, log: `${output}\n(${name} ${verdict})`.trimStart(), inSetup: name === 'setup_command' };
    }
    return { passed: true, log: '' };
  } finally {
    await endChecks(team, agent);
  }
}

export async function endChecks({ hosts }: Team, agent: Agent): Promise<void> {
  const { machine } = hosts.runner(agent);
  const { host } = machine;
  const mark = markFile(machine, agent);
  const marked = (
    await Promise.all([findMarked(host, CHECK_MARK, agent.id), findMarkedByDescriptor(host, mark)])
  ).flat();
  const family = marked.length > 0 ? treeOf(await listProcesses(host), marked, process.pid) : [];
  await endProcesses(
    host,
    family.map(({ pid }) => pid),
    1000,
  );
  await host.remove(mark);
}
