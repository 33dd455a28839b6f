// Commands to a running Claude Code other than messages. Every function here runs inside `changeAgent`.
import type { Control } from '../../bridge/wire.ts';
import { warn, type Agent, type Run } from '../domain/agent.ts';
import { holdFor, isOverBudget, probeGapMs } from '../domain/hold.ts';
import { newId } from '../domain/names.ts';
import type { Records } from './team.ts';

/** Returns the command's id. One of a kind is enough. */
export function addControl(run: Run, type: Control['type']): string {
  const control = run.controls.find((pending) => pending.type === type) ?? { id: newId('cmd'), type };
  if (!run.controls.includes(control)) run.controls.push(control);
  return control.id;
}

export function interruptIfWorking({ store }: Records, { id, run }: Agent): void {
  const { handed, delivered } = store.messages.countOpen(id);
  if (run?.bridge && (handed + delivered > 0 || run.live.busy)) addControl(run, 'interrupt');
}

export function finishControl(records: Records, agent: Agent, run: Run, commandId: string, error: string | null): void {
  const control = run.controls.find(({ id }) => id === commandId);
  run.controls = run.controls.filter((other) => other !== control);
  if (control?.type === 'probe') {
    const probes = (agent.hold?.probes ?? 0) + 1;
    const until = agent.hold?.until && agent.hold.until > Date.now() ? agent.hold.until : null;
    agent.hold =
      error && agent.hold ? { ...agent.hold, until, probes, probeAt: until ?? Date.now() + probeGapMs(probes) } : null;
  } else if (control?.type === 'confirm_idle') {
    if (!error && mayPark(records, agent)) park(records, agent);
  } else if (control) {
    warn(agent, 'control', error && `The ${control.type} failed: ${error}`);
  }
}

export function mayPark({ store }: Records, agent: Agent): boolean {
  const { waiting, handed, delivered } = store.messages.countOpen(agent.id);
  return (
    agent.activity === 'idle' &&
    !agent.step &&
    waiting + handed + delivered === 0 &&
    agent.run?.live.backgroundTasks.length === 0
  );
}

function park({ store }: Records, agent: Agent): void {
  Object.assign(agent, { step: { type: 'stop' }, parked: true });
  store.audit.add({
    operation: 'agent_parked',
    resource_id: agent.id,
    success: true,
    metadata: { agent_name: agent.name },
  });
}

/** A turn that the model answered proves that any hold has lifted. */
export function updateHold({ store }: Records, agent: Agent, errorKind: string | null): void {
  const hold = errorKind === null ? null : holdFor(errorKind, Date.now());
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

export function noteLimitReset(agent: Agent, resetsAt: string | null): void {
  const until = Date.parse(resetsAt ?? '');
  if (agent.hold?.reason === 'usage_limit' && until > Date.now()) Object.assign(agent.hold, { until, probeAt: until });
}

/** Past its budget an agent works only for the person, who can see what they are spending. */
export function enforceBudget(records: Records, agent: Agent, { wasOver }: { wasOver: boolean }): void {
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
  if (!wasOver || !forPerson) interruptIfWorking(records, agent);
}
