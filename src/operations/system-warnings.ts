import type { Team } from '../team/team.ts';

/** What is wrong with Muster itself. Every result carries these while they last. */
export function systemWarnings({ store, hosts }: Team): string[] {
  const { stateDir } = hosts.local.machine;
  const fullDisk =
    `The disk that holds ${stateDir} is full, so what Muster shows may be stale. Agents go on, and control_agent ` +
    'with stop still works. Free some space, and Muster catches up by itself.';
  return store.isFull() || !store.backlog.isEmpty ? [fullDisk] : [];
}
