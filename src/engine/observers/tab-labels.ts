import { runOf } from '../../core/agent/agent.ts';
import { shownState } from '../../core/agent/state.ts';
import { isStarting, stateWords, toneOf, type Tone } from '../../core/agent/status.ts';
import type { AgentId } from '../../core/names.ts';
import type { Context } from '../context.ts';
import { WorkQueue } from '../work-queue.ts';

/** A turn that is over in an instant changes no title, and costs no process. */
const SETTLE_MS = 150;

const COLOURS: Record<Tone, string> = {
  idle: '2e7d4f',
  working: '2f6fb3',
  waiting: 'c77d0a',
  failed: 'c0392b',
  off: '6b7280',
};

/** Keeps every tab's title at its agent's name and state, and its colour at that state. */
export function keepTabsLabelled({ store, changes, sites, desktop, clock, log }: Context): void {
  const shown = new Map<AgentId, string>();

  const reconcile = async (id: AgentId): Promise<null> => {
    const agent = store.agents.get(id);
    // The label of an unreachable agent is on its host, and its tab says that it has lost the link.
    if (!agent?.terminal || agent.terminal.isWatchOnly || agent.contact.type === 'unreachable') {
      shown.delete(id);
      return null;
    }
    const { terminal, requests } = agent;
    const state = shownState(agent);
    // It has no tab yet, and will be in another state when it gets one.
    if (terminal.isTabDue && isStarting(state.status) && requests.length === 0) return null;
    const label = `${agent.name} · ${stateWords(state)}`;
    const colour = COLOURS[toneOf(stateWords(state), requests.length)];
    // A new terminal has no label yet, and a new tab no colour.
    const key = [runOf(agent)?.id, terminal.tab?.id, label, colour].join();
    if (shown.get(id) === key) return null;
    const { place } = sites.at(agent);
    await place.label(id, label);
    shown.set(id, key);
    if (terminal.tab) await desktop.paint(terminal.tab, colour, (bytes) => place.sendToViewers(id, bytes));
    return null;
  };
  const queue = new WorkQueue(clock, {
    reconcile,
    backoff: { firstMs: 1000, longestMs: 30_000 },
    onFailure: (_, error) => log('A tab could not be titled', error),
  });
  changes.subscribe((id) => queue.wake(id, SETTLE_MS));
  for (const { id } of store.agents.all()) queue.wake(id, SETTLE_MS);
}
