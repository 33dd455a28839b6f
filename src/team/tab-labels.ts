import { shownState } from '../core/agent/agent.ts';
import { isStarting, stateWords, toneOf, type Tone } from '../core/agent/status.ts';
import type { AgentId } from '../core/names.ts';
import type { Team } from './team.ts';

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
export function keepTabsLabelled(team: Team): void {
  const { store, changes, tabs, log } = team;
  const shown = new Map<AgentId, string>();
  const pending = new Set<AgentId>();

  const update = async (id: AgentId) => {
    const agent = store.agents.get(id);
    if (!agent?.attachCommand) return void shown.delete(id);
    // Its label is on its host, and its tab says that it has lost the link.
    if (agent.outOfReach) return void shown.delete(id);
    const requests = store.requests.countOpen(id);
    // It has no tab yet, and will be in another state when it gets one.
    if (agent.tabDue && isStarting(agent.status) && requests === 0) return;
    const state = stateWords(shownState(agent));
    const label = `${agent.name} · ${state}`;
    const colour = COLOURS[toneOf(state, requests)];
    // A new tmux session has no label yet, and a new tab no colour.
    const key = [agent.run?.id, agent.tab?.id, label, colour].join();
    if (shown.get(id) === key) return;
    await (await team.hosts.runner(agent).machine.tmux()).label(id, label);
    shown.set(id, key);
    await tabs.paint(agent, colour);
    await update(id);
  };
  const schedule = (id: AgentId) => {
    if (pending.has(id)) return;
    pending.add(id);
    setTimeout(() => {
      update(id)
        .catch((error: unknown) => log('A tab could not be titled', error))
        .finally(() => pending.delete(id));
    }, SETTLE_MS).unref();
  };
  changes.subscribe(schedule);
  for (const { id } of store.agents.all()) schedule(id);
}
