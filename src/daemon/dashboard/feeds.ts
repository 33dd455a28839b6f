import { setTimeout as sleep } from 'node:timers/promises';
import { stateUpdate, type StateUpdate } from '../../operations/page/state.ts';
import { REFRESH_MS } from '../../operations/page/team-tools.ts';
import { screenOf } from '../../operations/page/terminal-tools.ts';
import type { Team } from '../../operations/team.ts';
import { Deadline } from '../../ports/deadline.ts';

const COALESCE_MS = 50;
const FRAME_MS = 100;

/** The whole state now and after every change. Changes that come close together give one update. */
export async function* stateUpdates(team: Team, signal: AbortSignal): AsyncGenerator<StateUpdate> {
  const knownRequests = new Set<string>();
  let isStale = true;
  let wake = () => {};
  const refresh = () => {
    isStale = true;
    wake();
  };
  const measure = () => void team.engine.memory.prepare(team.store.agents.all()).then(refresh);
  const timer = setInterval(measure, REFRESH_MS);
  const subscriptions = [
    team.changes.subscribe(refresh),
    team.changes.subscribeToSessions(refresh),
    new Deadline(team.clock, { signal }).onEnd(refresh),
  ];
  try {
    measure();
    while (!signal.aborted) {
      isStale = false;
      const update = stateUpdate(team, knownRequests);
      for (const request of update.new_requests) knownRequests.add(request.request_id);
      yield update;
      await sleep(COALESCE_MS);
      if (!isStale) await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    clearInterval(timer);
    for (const end of subscriptions) end();
  }
}

/** The agent's screen, whenever it differs from the last. */
export async function* screenFrames(
  team: Team,
  name: string,
  signal: AbortSignal,
): AsyncGenerator<{ screen: string | null }> {
  let last: string | null | undefined;
  while (!signal.aborted) {
    const screen = await screenOf(team, name);
    if (screen !== last) yield { screen };
    last = screen;
    await sleep(FRAME_MS);
  }
}
