// Commands for a running program other than messages, and the holds that some of them probe.
import type { Draft } from './draft.ts';
import { afterFailedProbe, holdFor, isOverBudget, type HoldReason } from './hold.ts';
import type { Report } from './report.ts';
import type { Control, Run } from './run.ts';
import { isInTurn, isOutOfContact, mayPark, messagesAt } from './state.ts';

/** One of a kind is enough. */
export function addControl(draft: Draft, run: Run, type: Control['type']): void {
  if (!run.controls.some((pending) => pending.type === type)) run.controls.push({ id: draft.newId('cmd'), type });
}

export function dropControl(run: Run, type: Control['type']): void {
  run.controls = run.controls.filter((pending) => pending.type !== type);
}

function addInterrupt(draft: Draft, run: Run, at: number): void {
  addControl(draft, run, 'interrupt');
  run.interruptAskedAt = Math.max(at, run.interruptAskedAt ?? 0);
}

export function interruptIfWorking(draft: Draft, at: number): void {
  const { agent, run } = draft;
  if (run?.reporter && (isInTurn(agent) || run.live.busy)) addInterrupt(draft, run, at);
}

/** A caller's interrupt is also meant for a turn that has not been reported yet. */
export function interruptAnyTurn(draft: Draft): void {
  const { agent, run, now } = draft;
  if (run?.reporter && isOutOfContact(agent)) addInterrupt(draft, run, now);
  else interruptIfWorking(draft, now);
}

/** An interrupt that the program has not fetched yet was not meant for a turn that the person began later. */
export function dropStaleInterrupt(draft: Draft, run: Run, promptedAt: number): void {
  const hasEarlierWork = isInTurn(draft.agent) || run.live.hasSubagent;
  if (!hasEarlierWork && !draft.isListening && promptedAt >= (run.interruptAskedAt ?? 0)) dropControl(run, 'interrupt');
}

export function finishControl(draft: Draft, run: Run, done: Extract<Report, { type: 'command_done' }>): void {
  const { agent } = draft;
  const { commandId, error, holdReason } = done;
  const control = run.controls.find(({ id }) => id === commandId);
  if (!control) return;
  dropControl(run, control.type);
  if (control.type === 'probe') {
    if (!agent.hold) return;
    const left = error ? afterFailedProbe(agent.hold, holdReason, draft.now) : null;
    agent.hold = left ?? (run.live.dialog ? { ...agent.hold, isOver: true } : null);
  } else if (control.type === 'confirm_idle') {
    if (error || !mayPark(agent)) return;
    if (run.isOutdated) return void (agent.seen = { phase: 'retiring', run, reason: 'renewed' });
    agent.wanted = { type: 'parked', thenResume: false };
    draft.write({ type: 'audit', operation: 'agent_parked', success: true });
  } else {
    draft.warn('control', error && `The ${control.type} failed: ${error}`);
  }
}

/** A turn that the model answered proves that any hold has lifted. */
export function liftHold(draft: Draft): void {
  const { agent } = draft;
  if (agent.heldTurns > 0) draft.write({ type: 'model_answered' });
  agent.heldTurns = 0;
  agent.hold = null;
}

export function holdAfterFailure(draft: Draft, reason: HoldReason | null): void {
  const { agent } = draft;
  if (reason === null) return void (agent.heldTurns = 0);
  if (reason !== agent.hold?.reason)
    draft.write({ type: 'audit', operation: 'agent_held', success: false, cause: reason });
  agent.hold = holdFor(reason, draft.now, agent.heldTurns);
  agent.heldTurns += 1;
}

/** Past its budget an agent works only for the person, who can see what they are spending. */
export function enforceBudget(draft: Draft, { wasOver, at }: { wasOver: boolean; at: number }): void {
  if (!isOverBudget(draft.agent)) return;
  if (!wasOver) draft.write({ type: 'audit', operation: 'agent_held', success: false, cause: 'budget' });
  const isForPerson = messagesAt(draft.agent, 'delivered').some(({ source }) => source === 'person');
  if (!wasOver || !isForPerson) interruptIfWorking(draft, at);
}
