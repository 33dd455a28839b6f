import { newConversation, type Wanted } from './agent.ts';
import { addControl } from './controls.ts';
import { startForTask, startFresh } from './conversations.ts';
import { cancelForClear, cancelWaiting } from './delivery.ts';
import type { Draft, Handlers } from './draft.ts';
import type { Results } from './events.ts';
import { closeRun } from './exits.ts';
import { newRun } from './run.ts';
import { isServing, willResume } from './state.ts';

const CAUSES: Record<Wanted['type'], string> = {
  running: 'The agent was restarted.',
  parked: 'The agent was stopped.',
  stopped: 'The agent was stopped.',
  cleared: "The agent's conversation was cleared.",
  deleted: 'The agent was deleted.',
};

/** An action takes time, and what is wanted may have changed by the time that its result comes. */
export const RESULTS: Handlers<Results> = {
  woken({ agent }) {
    if (willResume(agent)) agent.wanted = { type: 'running', isNewConversation: false };
  },

  port_assigned: ({ agent }, { port }) => void (agent.port = port),

  launch_begun(draft, { runId, isResumed, hasFixedBudget }) {
    const { agent } = draft;
    if (agent.wanted.type !== 'running') return;
    agent.seen = { phase: 'launching', run: { ...newRun(runId, draft.now), program: agent.program, hasFixedBudget } };
    draft.warn('removal', null);
    const { renewsFor } = agent.wanted;
    agent.wanted.renewsFor = undefined;
    if (renewsFor) startForTask(draft, renewsFor);
    else if (!isResumed) startFresh(draft);
  },

  launched(draft, { runId, pid, attachCommand, warnings, isWatchOnly }) {
    const { agent, run } = draft;
    if (run?.id !== runId) return;
    Object.assign(run, { pid, startedAt: draft.now });
    if (agent.seen.phase === 'launching') agent.seen = { phase: 'starting', run };
    const kept = Boolean(agent.terminal?.isWatchOnly) === isWatchOnly ? agent.terminal : null;
    agent.terminal = { tab: null, isTabDue: !isWatchOnly, ...kept, attachCommand, isWatchOnly };
    if (!kept) draft.warn('tab', null);
    draft.warn('launch', warnings.join(' '));
    draft.warn('postponed', null);
  },

  launch_postponed(draft, { until }) {
    const { name, wanted } = draft.agent;
    if (wanted.type === 'running')
      draft.warn('postponed', `${name} could not be launched yet, and starts by itself when ${until}.`);
  },

  launch_failed: failLaunch,

  ended(draft, { wasForced }) {
    const { agent, run } = draft;
    const { seen } = agent;
    const { restartAt, failure } = seen.phase === 'exited' ? seen : { restartAt: draft.now, failure: null };
    const next =
      failure === null ? { phase: 'ended' as const, restartAt } : { phase: 'failed' as const, error: failure };
    closeRun(draft, next, CAUSES[agent.wanted.type], { onPurpose: true });
    const killed = `${draft.program.name} did not end when asked, so it was killed. Its transcript may lack the last turn.`;
    if (run || agent.wanted.type !== 'running') draft.warn('ending', wasForced ? killed : null);
  },

  shutdown_failed(draft, { error }) {
    const { agent, run } = draft;
    const problem = `${agent.name}'s terminal would not close: ${error.replace(/\.$/, '')}. Repeat the call to try again.`;
    agent.seen = { phase: 'stuck', run, error: problem, isRetried: false };
    agent.wanted = { type: 'stopped', thenResume: false };
    // It can be resumed, even if a clear had got as far as putting its conversation away.
    agent.conversation ??= newConversation(draft.now, draft.lastTick);
  },

  archived(draft, { state, warning }) {
    const { agent } = draft;
    if (state !== undefined) draft.write({ type: 'preserved_state', state });
    // A message that was out as the clear began may have come back unseen.
    cancelForClear(draft);
    draft.write({ type: 'hand_over', text: null });
    agent.conversation = null;
    agent.contextPercent = null;
    draft.warn('conversation', warning);
  },

  dismantled(draft) {
    const { agent } = draft;
    agent.seen = { phase: 'absent' };
    agent.terminal = null;
    agent.crashes = 0;
    draft.clearWarnings('tab', 'launch', 'crash', 'control');
  },

  removal_failed(draft, { error }) {
    const { agent } = draft;
    agent.wanted = agent.conversation ? { type: 'stopped', thenResume: false } : { type: 'cleared', preserve: true };
    draft.warn(
      'removal',
      `${agent.name} was stopped but not deleted, because its work could not be put away safely: ${error}`,
    );
  },

  removed(draft) {
    closeRun(draft, { phase: 'absent' }, CAUSES.deleted, { onPurpose: true });
    cancelWaiting(draft, CAUSES.deleted);
  },

  // A probe is a small request of its own, because trying the next message would use that message up.
  probe_due(draft) {
    if (draft.run) addControl(draft, draft.run, 'probe');
  },

  restart_due({ agent, run }) {
    if (run && isServing(agent)) agent.seen = { phase: 'retiring', run, reason: 'renewed' };
  },

  parking_due(draft) {
    const { run } = draft;
    if (!run) return;
    run.askedToParkAt = draft.now;
    addControl(draft, run, 'confirm_idle');
  },
};

function failLaunch(draft: Draft, { error }: Results['launch_failed']): void {
  const { agent, now } = draft;
  const cause = 'The agent could not be launched.';
  draft.warn('postponed', null);
  if (agent.wanted.type === 'running') closeRun(draft, { phase: 'failed', error }, cause);
  else closeRun(draft, agent.terminal ? { phase: 'ended', restartAt: now } : { phase: 'absent' }, cause);
}
