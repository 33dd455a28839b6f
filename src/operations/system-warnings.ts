import type { Team } from './team.ts';

/** How long after a restore the user is told of it. */
const RESTORE_NEWS_MS = 10 * 60_000;

/** What is wrong with Muster itself. Every result carries these while they last. It never throws. */
export function systemWarnings({ store, backlog, sites, settings, desktop, engine, clock }: Team): string[] {
  const { stateDir } = sites.local.place;
  const fullDisk =
    `The disk that holds ${stateDir} is full, so what Muster shows may be stale. Agents go on, and control_agent ` +
    'with stop still works. Free some space, and Muster catches up by itself.';
  const restored =
    `The database in ${stateDir} was deleted while the daemon ran, and the daemon has written it back whole. ` +
    'To start afresh, delete the sessions, and run `muster daemon stop` before you delete that folder.';
  return [
    (store.isFull() || !backlog.isEmpty) && fullDisk,
    clock.now() - store.restoredAt < RESTORE_NEWS_MS && restored,
    settings.warning(),
    settings.lastGood().notifications && desktop.notificationProblem(),
    settings.lastGood().notify_command && engine.relay.problem,
    ...engine.terminals.warnings,
  ].filter((text) => typeof text === 'string');
}
