import type { Agent } from '../domain/agent.ts';
import type { AgentId } from '../domain/names.ts';
import { stateWords } from '../domain/status.ts';
import type { Team } from './team.ts';

/** A turn that is over in an instant changes no title, and costs no process. */
const SETTLE_MS = 150;

const labelOf = (agent: Agent): string => `${agent.name} · ${stateWords(agent)}`;

/** Keeps every tab's title at its agent's name and state. */
export function keepTabsLabelled({ store, changes, runner, log }: Team): void {
  const shown = new Map<AgentId, string>();
  const pending = new Set<AgentId>();

  const update = async (id: AgentId) => {
    const agent = store.agents.get(id);
    if (!agent?.attachCommand) return void shown.delete(id);
    // The run is part of the key, because a new tmux session has no label yet.
    const key = `${agent.run?.id} ${labelOf(agent)}`;
    if (shown.get(id) === key) return;
    shown.set(id, key);
    await (await runner.machine.tmux()).label(id, labelOf(agent));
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
