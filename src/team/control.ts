import { warn, type Agent } from '../domain/agent.ts';
import { operationError } from '../domain/errors.ts';
import { isCleared, isStarting } from '../domain/status.ts';
import type { Call } from './call.ts';
import { patiently, within } from './changes.ts';
import { agentWithId } from './roster.ts';
import { awaitStart } from './starting.ts';
import { agentIdFor, beginLaunch, takeStep } from './steps.ts';
import type { Team } from './team.ts';

const SHOW_WAIT_MS = 10_000;

export function refuseIfCleared({ name, status }: Agent): void {
  if (isCleared(status))
    throw operationError(`${name}'s conversation is cleared. Call start_new_agent_conversation first.`);
}

export async function stopAgent(team: Team, call: Call, name: string): Promise<Agent> {
  const id = agentIdFor(team, call, name);
  const stopped = await takeStep(team, call, id, (agent) => {
    refuseIfCleared(agent);
    Object.assign(agent, { step: { type: 'stop' }, wanted: false, paused: false });
  });
  return stopped ?? agentWithId(team, id);
}

export async function resumeAgent(team: Team, call: Call, name: string): Promise<Agent> {
  const id = agentIdFor(team, call, name);
  const step = takeStep(team, call, id, (agent) => {
    refuseIfCleared(agent);
    const running = agent.run && (agent.status === 'ACTIVE' || isStarting(agent.status));
    // Claude Code lifts an Esc only for the person, so for anyone else it has to start again.
    if (!running || (agent.paused && agent.status === 'ACTIVE'))
      beginLaunch(agent, isStarting(agent.status) ? agent.status : 'STARTING');
    Object.assign(agent, { paused: false, crashes: 0 });
    warn(agent, 'crash', null);
  });
  await patiently(step, call);
  const agent = await awaitStart(team, call, id);
  if (agent.status === 'ERROR') throw operationError(`${agent.name} could not be resumed. ${agent.error}`);
  return agent;
}

export function attachCommandOf(agent: Agent): string[] {
  refuseIfCleared(agent);
  if (agent.attachCommand) return agent.attachCommand;
  throw operationError(
    `${agent.name} is ${agent.status} and has no terminal to show. Use control_agent with resume first.`,
  );
}

export async function showAgent(team: Team, call: Call, name: string): Promise<Agent> {
  const agent = agentWithId(team, agentIdFor(team, call, name));
  attachCommandOf(agent);
  call.once(() => agent.id);
  await patiently(team.tabs.show(agent.id), within(call, SHOW_WAIT_MS));
  return agentWithId(team, agent.id);
}
