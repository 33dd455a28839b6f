// What the end of a run means for its agent.
import { endOf } from '../text.ts';
import type { Seen } from './agent.ts';
import { settleRequests } from './asking.ts';
import { startFresh } from './conversations.ts';
import { abandonInFlight } from './delivery.ts';
import type { Draft } from './draft.ts';
import type { Exit } from './events.ts';
import { restartPlan } from './restarts.ts';
import type { Run } from './run.ts';

const LAST_OUTPUT_CHARACTERS = 1500;

/** Ends all that belonged to the run, and moves on to a phase that has none. */
export function closeRun(draft: Draft, next: Seen, cause: string, { onPurpose = false } = {}): void {
  abandonInFlight(draft, cause, { onPurpose });
  settleRequests(draft, 'agent_ended');
  draft.clearWarnings('setup', 'tools', 'link');
  draft.agent.seen = next;
}

/** The agent is left in ERROR, with its terminal there to be read. */
export function failRun(draft: Draft, cause: string, evidence = ''): void {
  closeRun(draft, { phase: 'exited', restartAt: draft.now, failure: cause + evidence }, cause);
  draft.warn('crash', null);
  draft.write({ type: 'audit', operation: 'agent_failed', success: false, cause });
}

/** The program ended without being told to. */
export function noteExit(draft: Draft, run: Run, exit: Exit | null): void {
  const { agent } = draft;
  // If the program could neither send nor leave word of the person's leaving, the exit code is all that tells.
  const byPerson = run.exiting?.byPerson ?? (agent.seen.phase === 'live' && exit?.code === 0);
  if (!exit) return stayStopped(draft, run, "The agent's tmux session ended, as it does at a reboot.", false);
  if (byPerson) return stayStopped(draft, run, `The person ended ${draft.program.name} in its tab.`, true);
  // It was told to end, so its end is no crash.
  if (agent.seen.phase === 'stuck') return stayStopped(draft, run, 'The agent was ended.', true);
  noteCrash(draft, run, exit);
}

function stayStopped(draft: Draft, run: Run, cause: string, onPurpose: boolean): void {
  const { agent } = draft;
  closeRun(draft, { phase: 'exited', restartAt: draft.now, failure: null }, cause, { onPurpose });
  agent.wanted = { type: 'stopped', thenResume: run.hasMissedMessage };
  agent.pause = null;
  draft.write({ type: 'audit', operation: 'agent_ended', success: true, cause });
}

function noteCrash(draft: Draft, run: Run, exit: Exit): void {
  const { agent, now } = draft;
  const { code, signal, output } = exit;
  const wasStarting = agent.seen.phase === 'starting';
  const how = code === null ? `was killed by ${signal ? `signal ${signal}` : 'a signal'}` : `exited with code ${code}`;
  const hasSetupFailed = exit.cause === 'setup_failed' && agent.worktree?.readyAt === null;
  const cause =
    exit.loss ??
    (hasSetupFailed
      ? 'Its setup_command failed.'
      : `${draft.program.name} ${how}${wasStarting ? ' while starting' : ''}.`);
  if (wasStarting && exit.cause === 'made_way')
    return closeRun(draft, { phase: 'exited', restartAt: now, failure: null }, cause);
  if (wasStarting && agent.conversation?.id && exit.cause === 'nothing_to_resume') {
    closeRun(draft, { phase: 'exited', restartAt: now, failure: null }, cause);
    return startFresh(draft);
  }
  const evidence = output && ` Its last output:\n${endOf(output, LAST_OUTPUT_CHARACTERS)}`;
  // A launch that someone asked for is reported as it failed. Only an agent that has run is tried again.
  if (wasStarting && agent.crashes === 0 && code !== null) return failRun(draft, cause, evidence);
  const { crashes, delayMs } = restartPlan(agent.crashes, now - run.startedAt);
  if (delayMs === null) return failRun(draft, `It crashed ${crashes} times in a row. ${cause}`, evidence);
  closeRun(draft, { phase: 'exited', restartAt: now + delayMs, failure: null }, cause);
  agent.crashes = crashes;
  draft.warn('crash', `It was restarted at ${new Date(now).toISOString()}: ${cause}`);
  draft.write({ type: 'task', event: { type: 'reminded' } });
  draft.write({ type: 'audit', operation: 'agent_restarted', success: false, cause });
}
