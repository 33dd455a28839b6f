import { setTimeout as sleep } from 'node:timers/promises';
import type { Team } from '../../operations/team.ts';
import { Deadline } from '../../ports/deadline.ts';
import { stateUpdate, type ScreenFrame, type StateUpdate } from './state.ts';

const COALESCE_MS = 50;
/** Nothing announces a change in memory. */
const REFRESH_MS = 5000;
const FRAME_MS = 200;

/** The whole state now and after every change. Changes that come close together give one update. */
export async function* stateUpdates(team: Team, signal: AbortSignal): AsyncGenerator<StateUpdate> {
  const firstRevision = Date.now();
  const revisions = new Map<string, number>();
  const revisionOf = (id: string) => revisions.get(id) ?? firstRevision;
  const knownRequests = new Set<string>();
  let isStale = true;
  let wake = () => {};
  const refresh = () => {
    isStale = true;
    wake();
  };
  const noteChange = (id: string) => {
    revisions.set(id, revisionOf(id) + 1);
    refresh();
  };
  const measure = () => void team.engine.memory.prepare(team.store.agents.all()).then(refresh);
  const timer = setInterval(measure, REFRESH_MS);
  const subscriptions = [
    team.changes.subscribe(noteChange),
    team.changes.subscribeToSessions(noteChange),
    new Deadline(team.clock, { signal }).onEnd(refresh),
  ];
  try {
    measure();
    while (!signal.aborted) {
      isStale = false;
      const update = stateUpdate(team, revisionOf, knownRequests);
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
export async function* screenFrames(team: Team, name: string, signal: AbortSignal): AsyncGenerator<ScreenFrame> {
  let last: string | null | undefined;
  while (!signal.aborted) {
    const agent = team.store.agents.named(name);
    const screen =
      agent?.terminal && team.sites.isUp(agent)
        ? await team.sites.at(agent).program.screen(agent.id, { colours: true })
        : null;
    if (screen !== last) yield { screen };
    last = screen;
    await sleep(FRAME_MS);
  }
}
