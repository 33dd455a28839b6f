import { notificationProblem } from '../host/notifications.ts';
import { hasDisplay } from '../tabs/display.ts';
import type { Team } from '../team/team.ts';

/** How long after a restore the user is told of it. */
const RESTORE_NEWS_MS = 10 * 60_000;

/** What is wrong with Muster itself. Every result carries these while they last. It never throws. */
export function systemWarnings({ store, hosts, settings, supervisor }: Team): string[] {
  const { machine } = hosts.local;
  const { stateDir } = machine;
  // On a server nobody expects a notification.
  const notifies = settings.lastGood().notifications && hasDisplay(machine.baseEnv, process.platform);
  const fullDisk =
    `The disk that holds ${stateDir} is full, so what Muster shows may be stale. Agents go on, and control_agent ` +
    'with stop still works. Free some space, and Muster catches up by itself.';
  const restored =
    `The database in ${stateDir} was deleted while the daemon ran, and the daemon has written it back whole. ` +
    'To start afresh, delete the sessions, and run `muster daemon stop` before you delete that folder.';
  return [
    (store.isFull() || !store.backlog.isEmpty) && fullDisk,
    Date.now() - store.restoredAt < RESTORE_NEWS_MS && restored,
    settings.warning(),
    notifies && notificationProblem(machine),
    ...supervisor.warnings,
  ].filter((text) => typeof text === 'string');
}
