// Commands to a running Claude Code other than messages. Whatever changes an agent here runs inside `changeAgent`.
import type { BridgeEvent, Control } from '../../bridge/wire.ts';
import { isUnseen, warn, type Agent, type Run } from '../core/agent/agent.ts';
import { afterFailedProbe } from '../core/agent/hold.ts';
import { newId } from '../core/names.ts';
import type { Records } from './team.ts';

/** One of a kind is enough. */
export function addControl(run: Run, type: Control['type']): void {
  if (!run.controls.some((pending) => pending.type === type)) run.controls.push({ id: newId('cmd'), type });
}

function addInterrupt(run: Run, at: number): void {
  addControl(run, 'interrupt');
  run.interruptAskedAt = Math.max(at, run.interruptAskedAt ?? 0);
}

export function interruptIfWorking({ store }: Records, { id, run }: Agent, at: number): void {
  const { inFlight } = store.messages.countOpen(id);
  if (run?.bridge && (inFlight > 0 || run.live.busy)) addInterrupt(run, at);
}

/** A caller's interrupt is also meant for a turn that has not been reported yet. */
export function interruptAnyTurn(records: Records, agent: Agent): void {
  if (agent.run?.bridge && isUnseen(agent)) addInterrupt(agent.run, Date.now());
  else interruptIfWorking(records, agent, Date.now());
}

/** An interrupt that is still waiting for the bridge was not meant for a turn that the person began later. */
export function dropStaleInterrupt({ store, listeners }: Records, agent: Agent, run: Run, promptedAt: number): void {
  const hasEarlierWork =
    store.messages.countOpen(agent.id).inFlight > 0 || run.live.backgroundTasks.some(({ type }) => type === 'subagent');
  if (hasEarlierWork || listeners.has(agent) || promptedAt < (run.interruptAskedAt ?? 0)) return;
  run.controls = run.controls.filter(({ type }) => type !== 'interrupt');
}

export function finishControl(
  records: Records,
  agent: Agent,
  run: Run,
  { commandId, error, errorKind }: Extract<BridgeEvent, { type: 'command_done' }>,
): void {
  const control = run.controls.find(({ id }) => id === commandId);
  run.controls = run.controls.filter((other) => other !== control);
  if (control?.type === 'probe') {
    if (!agent.hold) return;
    const left = error ? afterFailedProbe(agent.hold, errorKind, Date.now()) : null;
    agent.hold = left ?? (run.live.dialog ? { ...agent.hold, isOver: true } : null);
  } else if (control?.type === 'confirm_idle') {
    if (!error && mayPark(records, agent)) park(records, agent);
  } else if (control) {
    warn(agent, 'control', error && `The ${control.type} failed: ${error}`);
  }
}

export function mayPark({ store }: Records, agent: Agent): boolean {
  const { waiting, inFlight } = store.messages.countOpen(agent.id);
  return (
    agent.activity === 'idle' && !agent.step && waiting + inFlight === 0 && agent.run?.live.backgroundTasks.length === 0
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
