import { mkdirSync } from 'node:fs';
import { ClaudeRunner } from '../claude/runner.ts';
import { callDaemon } from '../client/client.ts';
import { messageOf, operationError } from '../domain/errors.ts';
import type { Outcome } from '../domain/outcome.ts';
import { realFolder } from '../host/files.ts';
import type { Machine } from '../host/machine.ts';
import { remoteMachine } from '../host/remote-machine.ts';
import { SshHost } from '../host/ssh-host.ts';
import type { ResultOf } from '../operations/catalog.ts';
import { statePaths } from '../settings/paths.ts';
import { claudeSettingsFor, type Settings } from '../settings/settings.ts';
import { checkMachine, runChecks, type Checks, type Verdict } from './doctor-checks.ts';
import { wholeResult } from './pages.ts';

/** Over a connection of its own, which shows whether a new one can be made. */
export async function checkHost(name: string, settings: Settings, local: Machine): Promise<Verdict[]> {
  const id = crypto.randomUUID().slice(0, 8);
  const ssh = new SshHost(name, local.stateDir, `d-${id}`);
  const target = settings.hosts[name];
  let machine: Machine | undefined;
  let verdicts: Verdict[];
  try {
    mkdirSync(local.stateDir, { recursive: true, mode: 0o700 });
    if (target) await ssh.connect(target, (await local.login()).env, id);
    machine = await remoteMachine(ssh, id);
    await ssh.forward(statePaths(machine.stateDir).bridgeSocket, `d-${id}-unused`);
    const runner = new ClaudeRunner(machine, () => claudeSettingsFor(settings, name));
    const found = await Promise.all([checkMachine(runner), folderChecks(machine).then(runChecks)]);
    verdicts = [{ name: 'ssh', result: 'ok', detail: `${target?.ssh}` }, ...found.flat()];
  } catch (error) {
    verdicts = [{ name: 'ssh', result: 'failed', detail: messageOf(error) }];
  }
  if (machine) await ssh.remove(machine.stateDir).catch(() => {});
  ssh.disconnect();
  return verdicts.map((verdict) => ({ ...verdict, name: `${name}: ${verdict.name}` }));
}

async function folderChecks({ host, name }: Machine): Promise<Checks> {
  const call = (operation: string, input: unknown) => callDaemon(operation, input, { caller: 'cli' });
  const status = (await wholeResult(call, 'get_session_status', {})) as Outcome<ResultOf<'get_session_status'>>;
  const sessions = status.success ? status.sessions.filter((session) => session.host === name) : [];
  const check = (path: string) => async () => {
    if (await realFolder(host, path)) return path;
    throw operationError(`The folder ${path} is missing there. Restore it, or delete the session.`);
  };
  return Object.fromEntries(sessions.map((session) => [`session ${session.session_name}`, check(session.root_path)]));
}
