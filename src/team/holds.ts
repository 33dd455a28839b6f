// Outages, usage limits, failed logins and budgets. Call these inside `changeAgent`.
import type { Agent } from '../core/agent/agent.ts';
import { holdFor, isOverBudget } from '../core/agent/hold.ts';
import { interruptIfWorking } from './bridge-controls.ts';
import type { Records } from './team.ts';

/** A turn that the model answered proves that any hold has lifted. */
export function updateHold({ store }: Records, agent: Agent, errorKind: string | null): void {
  const hold = errorKind === null ? null : holdFor(errorKind, Date.now(), agent.heldTurns ?? 0);
  if (errorKind === null && agent.heldTurns) probeOthersSoon(store, agent);
  agent.heldTurns = hold ? (agent.heldTurns ?? 0) + 1 : undefined;
  if (hold && hold.reason !== agent.hold?.reason) {
    store.audit.add({
      operation: 'agent_held',
      resource_id: agent.id,
      success: false,
      metadata: { agent_name: agent.name, cause: hold.reason },
    });
  }
  if (hold || errorKind === null) agent.hold = hold;
}

/** Agents on one machine share an account and a network, so the others need not wait out their own pauses. */
function probeOthersSoon(store: Records['store'], { id, host }: Agent): void {
  for (const other of store.agents.all()) {
    if (other.id !== id && other.host === host && other.hold)
      store.agents.save({ ...other, hold: { ...other.hold, probeAt: Date.now() } });
  }
}

export function noteLimitReset(agent: Agent, resetsAt: string | null): void {
  const until = Date.parse(resetsAt ?? '');
  if (agent.hold?.reason === 'usage_limit' && until > Date.now()) Object.assign(agent.hold, { until, probeAt: until });
}

/** Past its budget an agent works only for the person, who can see what they are spending. */
export function enforceBudget(records: Records, agent: Agent, { wasOver, at }: { wasOver: boolean; at: number }): void {
  if (!isOverBudget(agent)) return;
  const { store } = records;
  if (!wasOver) {
    store.audit.add({
      operation: 'agent_held',
      resource_id: agent.id,
      success: false,
      metadata: { agent_name: agent.name, cause: 'budget' },
    });
  }
  const forPerson = store.messages.at(agent.id, 'delivered').some(({ source }) => source === 'person');
  if (!wasOver || !forPerson) interruptIfWorking(records, agent, at);
}
