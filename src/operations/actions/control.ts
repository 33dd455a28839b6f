import { runOf, type Agent } from '../../core/agent/agent.ts';
import type { AgentEvent } from '../../core/agent/events.ts';
import { refuseIfCleared } from '../../core/agent/intents.ts';
import type { ProgramOptions } from '../../core/agent/options.ts';
import { errorOf, isBetweenPods, isLaunchPending, messagesAt, statusOf } from '../../core/agent/state.ts';
import { operationError, resourceError, timeoutError } from '../../core/errors.ts';
import { quoted, type AgentId } from '../../core/names.ts';
import { isDiskFull } from '../../core/passing-errors.ts';
import { agentWithId, findSession } from '../../engine/lookups.ts';
import { changeAgent, changeTask } from '../../engine/transitions.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { agentIdFor, awaitStart, finishShutdown, recordIntent } from './intents.ts';
import { checkLaunch, checkRelaxation } from './policy.ts';

const SHOW_WAIT_MS = 10_000;
const CONTROL_WAIT_MS = 600_000;

export async function stopAgent(team: Team, call: Call, name: string): Promise<Agent> {
  const id = agentIdFor(team, call, name);
  const stop = recordIntent(team, call, id, () => ({ type: 'stop_asked' })).then(() => finishShutdown(team, id));
  return (await stop.catch((error: unknown) => stopDespite(error, team, id))) ?? agentWithId(team, id);
}

/** A full disk must not keep the user from ending an agent. The stop is recorded once there is room. */
async function stopDespite(failure: unknown, team: Team, id: AgentId): Promise<Agent | undefined> {
  if (!isDiskFull(failure)) throw failure;
  const { backlog, engine } = team;
  team.sites.at(agentWithId(team, id));
  backlog.stops.set(id, 'ending');
  while (backlog.stops.get(id) === 'ending') {
    await engine.agents.queue.step(id).catch((error: unknown) => {
      if (!isDiskFull(error)) throw error;
    });
  }
  if (backlog.stops.has(id)) return undefined;
  // There was room after all.
  return finishShutdown(team, id).catch((error: unknown) => stopDespite(error, team, id));
}

export interface Resumption {
  budgetUsd?: number;
  config?: ProgramOptions;
  program?: string | null;
  takeTasks?: boolean;
  takeReviews?: boolean;
}

export async function resumeAgent(team: Team, call: Call, name: string, { config, ...rest }: Resumption) {
  const id = agentIdFor(team, call, name);
  const resume = async () => {
    const known = agentWithId(team, id);
    if (known.contact.type === 'unreachable' && !isBetweenPods(known) && !call.effect())
      await team.engine.links.hearFrom(known);
    await recordIntent(team, call, id, (agent) => {
      if (!config) return { type: 'resume_asked', ...rest };
      checkLaunch(team, call, findSession(team, agent.sessionId), config);
      const change = team.rules.changeOptions(agent.options, agent.conversation?.switched ?? {}, config);
      checkRelaxation(team, call, agent.options, change.options);
      return { type: 'resume_asked', ...rest, change };
    });
  };
  await call.deadline.race(resume());
  const agent = await awaitStart(team, call, id);
  if (errorOf(agent) !== null) throw operationError(`${agent.name} could not be resumed. ${errorOf(agent)}`);
  if (isLaunchPending(agent) && agent.warnings.postponed) throw resourceError(agent.warnings.postponed);
  return agent;
}

export function interruptAgent(team: Team, call: Call, name: string): Promise<Agent> {
  const id = call.once(() => {
    const agent = addControl(team, agentIdFor(team, call, name), { type: 'interrupt_asked' });
    // An agent whose turn has failed would be told to go on. After an interrupt it is not.
    const task = team.store.tasks.heldBy(agent.id);
    if (task?.status === 'IN_PROGRESS' && team.store.messages.lastEnded(agent.id, task.briefedTick)?.stage === 'failed')
      changeTask(team, task, { type: 'reminder_dropped' });
    return agent.id;
  });
  return awaitControls(team, call, id);
}

export function compactAgent(team: Team, call: Call, name: string): Promise<Agent> {
  const id = call.once(() => addControl(team, agentIdFor(team, call, name), { type: 'compact_asked' }).id);
  return awaitControls(team, call, id);
}

function addControl(team: Team, id: AgentId, event: AgentEvent): Agent {
  const agent = agentWithId(team, id);
  refuseIfCleared(agent);
  // A control that had to wait for its host could hit a later turn.
  if (!isBetweenPods(agent)) team.sites.at(agent);
  return changeAgent(team, id, event);
}

async function awaitControls(team: Team, call: Call, id: AgentId): Promise<Agent> {
  const run = runOf(agentWithId(team, id));
  const pending = run?.controls.map((control) => control.id) ?? [];
  const isDone = () => {
    const agent = agentWithId(team, id);
    return !runOf(agent)?.controls.some((control) => pending.includes(control.id)) && agent;
  };
  const agent = await team.changes.until([id], isDone, call.deadline.within(CONTROL_WAIT_MS));
  if (!agent) throw timeoutError('It is still under way. Do not repeat the call; follow it with wait_for_agents.');
  if (agent.warnings.control) throw operationError(agent.warnings.control);
  if (pending.length > 0 && runOf(agent)?.id !== run?.id)
    throw operationError(`${agent.name}'s process ended first. See get_session_status.`);
  return agent;
}

export function cancelQueued(team: Team, call: Call, name: string, messageId: string | undefined) {
  const id = agentIdFor(team, call, name);
  const waiting = call.effect() ? [] : messagesAt(agentWithId(team, id), 'waiting');
  const cancelled = waiting.filter((message) => message.id === (messageId ?? message.id)).length;
  call.once(() => {
    if (messageId !== undefined && cancelled === 0)
      throw operationError(`${quoted(messageId)} is not waiting in ${name}'s queue, so nothing was cancelled.`);
    return changeAgent(team, id, { type: 'queue_cancelled', messageId }).id;
  });
  return { agent: agentWithId(team, id), cancelled };
}

export function attachCommandOf(agent: Agent): string[] {
  refuseIfCleared(agent);
  if (agent.terminal?.isWatchOnly)
    throw operationError(
      `${agent.name} is headless, so it has no tab and takes no keys. Watch it with \`muster attach ${agent.name}\`, or move it into a tab with resume and headless false.`,
    );
  if (agent.terminal) return agent.terminal.attachCommand;
  throw operationError(
    `${agent.name} is ${statusOf(agent)} and has no terminal to show. Use control_agent with resume first.`,
  );
}

export async function showAgent(team: Team, call: Call, name: string): Promise<Agent> {
  const { terminals, tabs } = team.engine;
  const agent = agentWithId(team, agentIdFor(team, call, name));
  attachCommandOf(agent);
  call.once(() => agent.id);
  await call.deadline.within(SHOW_WAIT_MS).race(terminals.survey(agent.host).then(() => tabs.show(agent.id)));
  return agentWithId(team, agent.id);
}
