import { messageOf, operationError } from '../core/errors.ts';
import type { Session } from '../core/session.ts';
import { realFolder } from '../host/files.ts';
import type { Machine } from '../host/machine.ts';
import { remoteMachine } from '../host/remote-machine.ts';
import { SshHost } from '../host/ssh-host.ts';
import type { Diagnosis } from '../operations/team.ts';
import { ClaudeInstallation } from '../programs/claude/installation.ts';
import { statePaths } from '../settings/paths.ts';
import { claudeSettingsFor, type Settings } from '../settings/settings.ts';
import { checkMachine, runChecks, type Checks } from './machine-checks.ts';

/** Over a connection of its own, made as the daemon makes its links, which shows whether a new one can be made. */
export async function checkHost(
  name: string,
  settings: Settings,
  local: Machine,
  sessions: Session[],
): Promise<Diagnosis[]> {
  const id = crypto.randomUUID().slice(0, 8);
  const ssh = new SshHost(name, local.stateDir, `d-${id}`);
  const target = settings.hosts[name];
  let machine: Machine | undefined;
  let verdicts: Diagnosis[];
  try {
    if (target) await ssh.connect(target, (await local.login({ maxAgeMs: Infinity })).env, id);
    machine = await remoteMachine(ssh, id);
    await ssh.forward(statePaths(machine.stateDir).bridgeSocket, `d-${id}-unused`);
    const installation = new ClaudeInstallation(machine, () => claudeSettingsFor(settings, name));
    const found = await Promise.all([checkMachine(installation), runChecks(folderChecks(machine, sessions))]);
    verdicts = [{ name: 'ssh', result: 'ok', detail: `${target?.ssh}` }, ...found.flat()];
  } catch (error) {
    verdicts = [{ name: 'ssh', result: 'failed', detail: messageOf(error) }];
  }
  if (machine) await ssh.remove(machine.stateDir).catch(() => {});
  ssh.disconnect();
  return verdicts.map((verdict) => ({ ...verdict, name: `${name}: ${verdict.name}` }));
}

/** The daemon may be refused a folder that a terminal can open. */
export function folderChecks({ host, name }: Machine, sessions: Session[]): Checks {
  const check = (path: string) => async () => {
    if (await realFolder(host, path)) return path;
    throw operationError(`The folder ${path} is missing${name ? ' there' : ''}. Restore it, or delete the session.`);
  };
  const here = sessions.filter((session) => session.host === name);
  return Object.fromEntries(here.map((session) => [`session ${session.name}`, check(session.rootPath)]));
}
