import { Serial } from '../core/serial.ts';
import type { Session } from '../core/session.ts';
import { Machine } from '../host/machine.ts';
import type { Diagnosis } from '../operations/team.ts';
import { ClaudeInstallation } from '../programs/claude/installation.ts';
import type { Settings } from '../settings/settings.ts';
import type { LocalDesktop } from '../tabs/local-desktop.ts';
import { checkCluster } from './cluster-checks.ts';
import {
  checkAttach,
  checkIdentity,
  checkNotification,
  checkNotifyCommand,
  checkSshAgent,
  checkTab,
} from './desktop-checks.ts';
import { checkHost, folderChecks } from './host-checks.ts';
import { checkMachine, runChecks } from './machine-checks.ts';

/** These checks share one tmux session, so they take turns, also between two doctors. */
const tmuxChecks = new Serial();

interface Subject {
  machine: Machine;
  desktop: LocalDesktop;
  settings: Settings;
  sessions: Session[];
}

/** The checks that mean something only with the daemon's own environment and permissions. */
export async function checkDaemon(subject: Subject, onWaiting: (advice: string) => void): Promise<Diagnosis[]> {
  const { machine, desktop, settings, sessions } = subject;
  // The daemon's own remembers where programs were, and the user may have just mended that.
  const fresh = new Machine(machine.host, machine.stateDir, machine.baseEnv);
  const verdicts = await Promise.all([
    runChecks({ Identity: () => checkIdentity() }),
    checkMachine(new ClaudeInstallation(fresh, () => settings)),
    runChecks({
      'tmux attach': () => tmuxChecks.run(undefined, () => checkAttach(machine)),
      Tabs: () => tmuxChecks.run(undefined, () => checkTab(machine, desktop, settings, onWaiting)),
      Notifications: () => checkNotification(machine, settings),
      ...(settings.notify_command && {
        notify_command: () => checkNotifyCommand(fresh, settings.notify_command ?? []),
      }),
      'ssh-agent': () => checkSshAgent(fresh),
      ...folderChecks(fresh, sessions),
    }),
    ...Object.keys(settings.hosts).map((name) => checkHost(name, settings, machine, sessions)),
    ...Object.entries(settings.clusters).map(([name, entry]) => checkCluster(name, entry, fresh)),
  ]);
  return verdicts.flat();
}
