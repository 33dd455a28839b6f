import { warn, type Agent } from '../core/agent/agent.ts';
import { restartPlan } from '../core/agent/restarts.ts';
import { isStarting, moveTo } from '../core/agent/status.ts';
import { endOf } from '../core/text.ts';
import { Unreachable } from '../host/ssh-errors.ts';
import type { Pane } from '../host/tmux.ts';
import { hasNothingToResume, SETUP_FAILED, tidyScreen } from '../programs/claude/screens.ts';
import { remindOfTask } from './board/board.ts';
import { startFresh } from './fresh-conversation.ts';
import { changeAgent } from './roster.ts';
import { closeRun, endProcesses } from './runs.ts';
import { beginLaunch, finishStep } from './steps.ts';
import type { Team } from './team.ts';
import { hearUnsent } from './unsent-events.ts';

const LAST_OUTPUT_CHARACTERS = 1500;

/** Records that Claude Code ended without being told to. `pane` is undefined if its tmux session is gone too. */
export async function handleExit(team: Team, lastSeen: Agent, pane: Pane | undefined): Promise<void> {
  const agent = await hearUnsent(team, lastSeen);
  // If the bridge could neither send nor leave word of the person's /exit, the exit code is all that is left of it.
  const byPerson = agent.run?.exiting?.byPerson ?? (agent.status === 'ACTIVE' && pane?.exit?.code === 0);
  // An agent is UNKNOWN because it was told to end, so its end is no crash.
  if (!pane?.exit || byPerson || agent.status === 'UNKNOWN') {
    const cause = pane
      ? byPerson
        ? 'The person ended Claude Code in its tab.'
        : 'The agent was ended.'
      : "The agent's tmux session ended, as it does at a reboot.";
    changeAgent(team, agent.id, (current) => {
      closeRun(team, current, cause, { onPurpose: pane !== undefined });
      moveTo(current, 'STOPPED');
      Object.assign(current, { step: { type: 'stop' }, paused: false, wanted: agent.run?.missedMessage ?? false });
    });
    team.store.audit.add({
      operation: 'agent_ended',
      resource_id: agent.id,
      success: true,
      metadata: { agent_name: agent.name, cause },
    });
    return finishStep(team, agent.id);
  }
  const { code, signal } = pane.exit;
  const how = code === null ? `was killed by ${signal ? `signal ${signal}` : 'a signal'}` : `exited with code ${code}`;
  const output = tidyScreen((await team.hosts.runner(agent).screen(agent.id, { history: 200 })) ?? '');
  if (isStarting(agent.status) && agent.conversation?.id && hasNothingToResume(output)) {
    changeAgent(team, agent.id, (current) => {
      current.run = null;
      startFresh(team, current);
      beginLaunch(current, current.status);
    });
    return;
  }
  const setupFailed = agent.worktree?.readyAt === null && output.includes(SETUP_FAILED);
  const cause = setupFailed
    ? 'Its setup_command failed.'
    : `Claude Code ${how}${isStarting(agent.status) ? ' while starting' : ''}.`;
  const evidence = output && ` Its last output:\n${endOf(output, LAST_OUTPUT_CHARACTERS)}`;
  // A launch that someone asked for is reported as it failed. Only an agent that has run is tried again.
  if (isStarting(agent.status) && agent.crashes === 0 && code !== null) return failRun(team, agent, cause, evidence);
  const { crashes, delayMs } = restartPlan(agent.crashes, Date.now() - (agent.run?.startedAt ?? 0));
  if (delayMs === null) return failRun(team, agent, `It crashed ${crashes} times in a row. ${cause}`, evidence);
  await afterFailure(team, agent, 'agent_restarted', cause, (current) => {
    current.crashes = crashes;
    remindOfTask(team, current);
    beginLaunch(current, isStarting(current.status) ? current.status : 'STARTING', delayMs);
    warn(current, 'crash', `It was restarted at ${new Date().toISOString()}: ${cause}`);
  });
}

/** Leaves the agent in ERROR, with its terminal there to be read. */
export function failRun(team: Team, agent: Agent, cause: string, evidence = ''): Promise<void> {
  return afterFailure(team, agent, 'agent_failed', cause, (current) => {
    moveTo(current, 'ERROR');
    current.error = cause + evidence;
    warn(current, 'crash', null);
  });
}

/** The processes go first, while the run is still on record: if the daemon or the link dies here, it is done again. */
async function afterFailure(
  team: Team,
  agent: Agent,
  operation: string,
  cause: string,
  goOn: (agent: Agent) => void,
): Promise<void> {
  await endProcesses(team, agent).catch((error: unknown) => {
    if (error instanceof Unreachable) throw error;
    team.log(`${agent.name} left processes behind`, error);
  });
  changeAgent(team, agent.id, (current) => {
    closeRun(team, current, cause, { onPurpose: false });
    goOn(current);
    team.store.audit.add({
      operation,
      resource_id: agent.id,
      success: false,
      metadata: { agent_name: agent.name, cause },
    });
  });
}
