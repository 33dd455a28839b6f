import { isUnseen, mayBeWorking, shownState, warn, type Agent, type ClaudeConfig } from '../core/agent/agent.ts';
import { isOverBudget } from '../core/agent/hold.ts';
import { isCleared, isStarting } from '../core/agent/status.ts';
import { operationError, timeoutError } from '../core/errors.ts';
import { patiently, within } from '../host/patience.ts';
import { isDiskFull } from '../store/disk-full.ts';
import { dropReminder, remindOfTask } from './board/board.ts';
import { addControl, interruptAnyTurn } from './bridge-controls.ts';
import type { Call } from './call.ts';
import { cancelWaiting } from './delivery.ts';
import { stopUnrecorded } from './full-disk.ts';
import { checkLaunch, checkRelaxation } from './policy.ts';
import { agentWithId, beginStop, changeAgent, findSession } from './roster.ts';
import { awaitStart } from './starting.ts';
import { agentIdFor, beginLaunch, takeStep } from './steps.ts';
import type { Team } from './team.ts';

const SHOW_WAIT_MS = 10_000;
const CONTROL_WAIT_MS = 600_000;

export function refuseIfCleared({ name, status }: Agent): void {
  if (isCleared(status))
    throw operationError(`${name}'s conversation is cleared. Call start_new_agent_conversation first.`);
}

export async function stopAgent(team: Team, call: Call, name: string): Promise<Agent> {
  const id = agentIdFor(team, call, name);
  const stopped = await takeStep(team, call, id, (agent) => {
    refuseIfCleared(agent);
    beginStop(agent);
  }).catch((error: unknown) => {
    if (!isDiskFull(error)) throw error;
    return stopUnrecorded(team, id);
  });
  return stopped ?? agentWithId(team, id);
}

export interface Resumption {
  budgetUsd?: number;
  config?: ClaudeConfig;
}

export async function resumeAgent(team: Team, call: Call, name: string, resumption: Resumption): Promise<Agent> {
  const id = agentIdFor(team, call, name);
  const resume = async () => {
    const agent = agentWithId(team, id);
    if (agent.outOfReach && !call.effect) await team.hosts.hearFrom(agent);
    await takeStep(team, call, id, (current) => beginResume(team, call, current, resumption));
  };
  await patiently(resume(), call);
  const agent = await awaitStart(team, call, id);
  if (agent.status === 'ERROR') throw operationError(`${agent.name} could not be resumed. ${agent.error}`);
  return agent;
}

function beginResume(team: Team, call: Call, agent: Agent, { budgetUsd, config }: Resumption): void {
  refuseIfCleared(agent);
  if (agent.status !== 'ACTIVE' || agent.activity === 'held' || agent.activity === 'paused') remindOfTask(team, agent);
  agent.budgetUsd = budgetUsd ?? agent.budgetUsd;
  if (isOverBudget(agent)) {
    throw operationError(
      `${agent.name} has cost $${agent.costUsd.toFixed(4)}, and its budget is $${agent.budgetUsd}. If the user agrees, resume it with a higher budget_usd.`,
    );
  }
  if (config) reconfigure(team, call, agent, config);
  const running = agent.run && (agent.status === 'ACTIVE' || isStarting(agent.status));
  // Claude Code lifts an Esc only for the person, and reads its options and its login only as it starts.
  const mustRestart =
    config !== undefined ||
    (agent.paused && agent.status === 'ACTIVE') ||
    agent.hold?.reason === 'login' ||
    (agent.hold && agent.run?.live.dialog);
  if (running && mustRestart && isUnseen(agent))
    throw operationError(`${mayBeWorking(agent)}. Wait for it, or stop it first, which ends any turn that it is in.`);
  if (agent.run) agent.run.controls = agent.run.controls.filter(({ type }) => type !== 'probe');
  if (!running || mustRestart) beginLaunch(agent, isStarting(agent.status) ? agent.status : 'STARTING');
  Object.assign(agent, { paused: false, crashes: 0, hold: null });
  warn(agent, 'crash', null);
}

function reconfigure(team: Team, call: Call, agent: Agent, config: ClaudeConfig): void {
  checkLaunch(team, call, findSession(team, agent.sessionId), config);
  if (team.store.messages.countOpen(agent.id).delivered > 0) {
    throw operationError(
      `${agent.name} is in a turn, which a new claude_config would cut off. Wait for it, or interrupt it first.`,
    );
  }
  const merged = { ...agent.claudeConfig, ...config };
  checkRelaxation(team, call, agent.claudeConfig, merged);
  agent.claudeConfig = merged;
  if (config.allowed_tools) team.store.agents.setNote(agent.id, 'remembered', null);
  if (config.model) delete agent.conversation?.switched.model;
  // A remembered edit is a switch to this mode.
  const takesBackEdits = config.allowed_tools && agent.conversation?.switched.permission_mode === 'acceptEdits';
  if (config.permission_mode || takesBackEdits) delete agent.conversation?.switched.permission_mode;
}

export function interruptAgent(team: Team, call: Call, name: string): Promise<Agent> {
  return sendControl(team, call, name, (agent) => {
    interruptAnyTurn(team, agent);
    dropReminder(team, agent);
  });
}

export function compactAgent(team: Team, call: Call, name: string): Promise<Agent> {
  return sendControl(team, call, name, (agent) => {
    if (agent.activity !== 'idle' || !agent.run) {
      throw operationError(
        `${agent.name} can be compacted only when idle, and it is ${agent.activity ?? shownState(agent).status}. Wait for it with wait_for_agents.`,
      );
    }
    addControl(agent.run, 'compact');
  });
}

async function sendControl(team: Team, call: Call, name: string, add: (agent: Agent) => void): Promise<Agent> {
  const id = call.once(
    () =>
      changeAgent(team, agentIdFor(team, call, name), (agent) => {
        refuseIfCleared(agent);
        team.hosts.runner(agent);
        warn(agent, 'control', null);
        add(agent);
      }).id,
  );
  const { run } = agentWithId(team, id);
  const pending = run?.controls.map((control) => control.id) ?? [];
  const isDone = () => {
    const agent = agentWithId(team, id);
    return !agent.run?.controls.some((control) => pending.includes(control.id)) && agent;
  };
  const agent = await team.changes.until([id], isDone, within(call, CONTROL_WAIT_MS));
  if (!agent) throw timeoutError('It is still under way. Do not repeat the call; follow it with wait_for_agents.');
  if (agent.warnings.control) throw operationError(agent.warnings.control);
  if (pending.length > 0 && agent.run?.id !== run?.id)
    throw operationError(`${agent.name}'s process ended first. See get_session_status.`);
  return agent;
}

export function cancelQueued(team: Team, call: Call, name: string): { agent: Agent; cancelled: number } {
  let cancelled = 0;
  const cancel = (agent: Agent) => (cancelled = cancelWaiting(team, agent, 'It was cancelled while queued.'));
  const id = call.once(() => changeAgent(team, agentIdFor(team, call, name), cancel).id);
  return { agent: agentWithId(team, id), cancelled };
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
  const showing = team.supervisor.survey(agent.host).then(() => team.tabs.show(agent.id));
  await patiently(showing, within(call, SHOW_WAIT_MS));
  return agentWithId(team, agent.id);
}
