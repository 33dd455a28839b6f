import { hasNothingToResume, tidyScreen } from '../claude/screens.ts';
import { warn, type Agent } from '../domain/agent.ts';
import { isStarting, moveTo } from '../domain/status.ts';
import { endOf } from '../domain/text.ts';
import type { Pane } from '../host/tmux.ts';
import { changeAgent } from './roster.ts';
import { closeRun, startFresh } from './runs.ts';
import { beginLaunch, finishStep } from './steps.ts';
import type { Team } from './team.ts';

const LAST_OUTPUT_CHARACTERS = 1500;

/** Records that Claude Code ended without being told to. `pane` is undefined if its tmux session is gone too. */
export async function handleExit(team: Team, agent: Agent, pane: Pane | undefined): Promise<void> {
  if (!pane?.exit || agent.run?.exitedByPerson) {
    const cause = pane
      ? 'The person ended Claude Code in its tab.'
      : "The agent's tmux session ended, as it does at a reboot.";
    changeAgent(team, agent.id, (current) => {
      closeRun(team, current, cause, { onPurpose: pane !== undefined });
      moveTo(current, 'STOPPED');
      current.step = { type: 'stop' };
    });
    team.store.audit.add({
      operation: 'agent_ended',
      resource_id: agent.id,
      success: true,
      metadata: { agent_name: agent.name, cause },
    });
    return finishStep(team, agent.id);
  }
  const how = pane.exit.signal
    ? `was killed by signal ${pane.exit.signal}`
    : `exited with code ${pane.exit.code ?? 'unknown'}`;
  const output = tidyScreen((await team.runner.screen(agent.id, { history: 200 })) ?? '');
  if (isStarting(agent.status) && agent.conversation?.id && hasNothingToResume(output)) {
    changeAgent(team, agent.id, (current) => {
      current.run = null;
      startFresh(team, current);
      beginLaunch(current, current.status);
    });
    return;
  }
  const cause = `Claude Code ${how}${isStarting(agent.status) ? ' while starting' : ''}.`;
  await failRun(team, agent, cause, output && ` Its last output:\n${endOf(output, LAST_OUTPUT_CHARACTERS)}`);
}

/** Leaves the agent in ERROR, with its terminal there to be read and none of its processes running. */
export async function failRun(team: Team, agent: Agent, cause: string, evidence = ''): Promise<void> {
  await team.runner.end(agent.id).catch((error: unknown) => team.log(`${agent.name} left processes behind`, error));
  team.store.transaction(() => {
    changeAgent(team, agent.id, (current) => {
      closeRun(team, current, cause, { onPurpose: false });
      moveTo(current, 'ERROR');
      current.error = cause + evidence;
      warn(current, 'crash', null);
    });
    team.store.audit.add({
      operation: 'agent_failed',
      resource_id: agent.id,
      success: false,
      metadata: { agent_name: agent.name, cause },
    });
  });
}
