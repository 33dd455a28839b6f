import { warn, type Agent, type Step } from '../core/agent/agent.ts';
import { isCleared, moveTo, type Status } from '../core/agent/status.ts';
import { messageOf, operationError, resourceError, validationError } from '../core/errors.ts';
import type { AgentId } from '../core/names.ts';
import type { Remains } from '../core/worktree.ts';
import { UnfinishedUpdate } from '../git/undoing.ts';
import { Unreachable } from '../host/ssh-errors.ts';
import { BrokenSettings } from '../settings/settings.ts';
import { DiskFull, isDiskFull } from '../store/disk-full.ts';
import { releaseTasksOf } from './board/board.ts';
import type { Call } from './call.ts';
import { cancelForClear, cancelWaiting } from './delivery.ts';
import { recordStop } from './full-disk.ts';
import { preserve } from './preserve.ts';
import { agentWithId, changeAgent, findAgent, findSession } from './roster.ts';
import { closeRun, endRun, startRun } from './runs.ts';
import type { Team } from './team.ts';
import { endChecks } from './work/checks.ts';
import { putAwayWorktree } from './work/worktrees.ts';

const CAUSES = {
  stop: 'The agent was stopped.',
  clear: "The agent's conversation was cleared.",
  delete: 'The agent was deleted.',
};

export function beginLaunch(agent: Agent, status: Status = 'STARTING', delayMs = 0): void {
  moveTo(agent, status);
  Object.assign(agent, {
    step: { type: 'launch', notBefore: Date.now() + delayMs },
    error: null,
    wanted: false,
    parked: false,
  });
}

export const agentIdFor = (team: Team, call: Call, name: string): AgentId =>
  (call.effect as AgentId | undefined) ?? findAgent(team, name).id;

/**
 * In the agent's turn, lets `begin` check the agent and write down a step, and then carries that step out.
 * Gives the agent as the step left it, or undefined if the step deleted it.
 */
export function takeStep(
  team: Team,
  call: Call,
  id: AgentId,
  begin: (agent: Agent) => void,
): Promise<Agent | undefined> {
  return team.steps.run(id, async () => {
    const agent = team.store.agents.get(id);
    if (agent && !call.effect && !team.hosts.isRemoved(agent)) {
      await team.hosts.reach(agent);
      // A stop, clear or delete that was waiting for its host or for room was promised, so no later step replaces it.
      if (agent.step && agent.step.type !== 'launch') await finishStep(team, id);
    }
    if (agent?.step?.type === 'delete' && !call.effect) refuseAsDeleted(agent);
    call.once(() => changeAgent(team, id, begin).id);
    await finishStep(team, id);
    return team.store.agents.get(id);
  });
}

function refuseAsDeleted({ name }: Agent): never {
  throw validationError(`An earlier call deleted ${name}. Use create_agent for another agent.`);
}

/** Carries out whatever step is written down. Each step is safe to repeat from any point. Call it in the agent's turn. */
export async function finishStep(team: Team, id: AgentId): Promise<void> {
  recordStop(team, id);
  const agent = team.store.agents.get(id);
  if (agent?.step?.type === 'launch') {
    if (agent.step.notBefore <= Date.now()) await launch(team, agent);
  } else if (agent?.step) {
    await shutDown(team, agent, agent.step);
  }
}

/** What a launch that failed for a passing reason waits for, or null. */
function remedyFor(error: unknown): string | null {
  if (isDiskFull(error)) return 'there is room on the disk';
  if (error instanceof UnfinishedUpdate) return 'its worktree has been put back';
  return error instanceof BrokenSettings ? 'config.json is valid' : null;
}

async function launch(team: Team, agent: Agent): Promise<void> {
  try {
    await startRun(team, agent);
  } catch (error) {
    // The step stays written down, and is taken up again when the host is back.
    if (error instanceof Unreachable) throw error;
    // A first launch is refused instead, since its caller is waiting and nothing is lost.
    const awaited = remedyFor(error);
    if (awaited && agent.conversation?.id) {
      const waiting = `${agent.name} could not be launched yet, and starts by itself when ${awaited}.`;
      changeAgent(team, agent.id, (current) => warn(current, 'launch', waiting));
      throw resourceError(waiting);
    }
    team.log(`${agent.name} could not be launched`, error);
    // It may have got as far as a process.
    await team.hosts
      .runner(agent)
      .end(agent.id)
      .catch(() => {});
    await team.hosts
      .runner(agent)
      .removeFiles(agent.id)
      .catch(() => {});
    changeAgent(team, agent.id, (current) => {
      closeRun(team, current, 'The agent could not be launched.', { onPurpose: false });
      moveTo(current, 'ERROR');
      Object.assign(current, { step: null, error: messageOf(error) });
    });
  }
}

async function shutDown(team: Team, agent: Agent, step: Exclude<Step, { type: 'launch' }>): Promise<void> {
  const cause = CAUSES[step.type];
  if (step.type === 'delete' && team.hosts.isRemoved(agent)) {
    await team.tabs.close(agent.id);
    return forget(team, agent, {
      keptBranch: agent.worktree?.branch ?? null,
      kept: [`Whatever ${agent.name} has on host ${agent.host} is still there, and may be running.`],
    });
  }
  try {
    await endRun(team, agent, cause);
    if (step.type === 'clear') putAwayConversation(team, agent.id, step.preserve);
    if (agent.attachCommand || agent.run) await team.hosts.runner(agent).closeTerminal(agent.id);
    await team.hosts.runner(agent).removeFiles(agent.id);
    await team.tabs.close(agent.id);
  } catch (error) {
    if (error instanceof Unreachable) throw postponed(error);
    if (isDiskFull(error)) throw error;
    const problem = `${agent.name}'s terminal would not close: ${messageOf(error).replace(/\.$/, '')}. Repeat the call to try again.`;
    changeAgent(team, agent.id, (current) => {
      moveTo(current, 'UNKNOWN');
      Object.assign(current, { step: null, error: problem });
    });
    throw operationError(problem, { status: 'UNKNOWN' });
  }
  changeAgent(team, agent.id, (current) => {
    Object.assign(current, { error: null, attachCommand: null, tabDue: false, crashes: 0 });
    // An Esc may be heard while the step waits for a host. A caller's stop ends that pause, and parking does not.
    current.paused &&= current.parked;
    for (const topic of ['tab', 'launch', 'crash', 'control'] as const) warn(current, topic, null);
    if (step.type === 'delete') return;
    current.step = null;
    moveTo(current, step.type === 'clear' ? 'CONVERSATION_CLEARED' : 'STOPPED');
  });
  if (step.type === 'delete') await remove(team, agentWithId(team, agent.id));
}

async function remove(team: Team, agent: Agent): Promise<void> {
  let remains: Remains;
  try {
    if (findSession(team, agent.sessionId).checkCommand) await endChecks(team, agent);
    remains = await putAwayWorktree(team, agent);
  } catch (error) {
    if (error instanceof Unreachable) throw postponed(error);
    if (error instanceof DiskFull) throw error;
    changeAgent(team, agent.id, (current) => {
      current.step = null;
      if (!isCleared(current.status)) moveTo(current, 'STOPPED');
    });
    throw operationError(
      `${agent.name} was stopped but not deleted, because its work could not be put away safely: ${messageOf(error)}`,
    );
  }
  forget(team, agent, remains);
}

const postponed = ({ message }: Unreachable) =>
  operationError(`${message} This is recorded, and is finished when the host is back.`);

function forget(team: Team, agent: Agent, remains: Remains): void {
  team.store.transaction(() => {
    changeAgent(team, agent.id, (current) => {
      closeRun(team, current, CAUSES.delete, { onPurpose: true });
      cancelWaiting(team, current, CAUSES.delete);
    });
    if (agent.step?.type === 'delete' && agent.step.failedToStart) team.store.agents.releaseName(agent);
    team.store.agents.remove(agent, remains);
    releaseTasksOf(team, agent, remains.keptBranch);
  });
}

function putAwayConversation(team: Team, id: AgentId, keep: boolean): void {
  const agent = agentWithId(team, id);
  let warning: string | null = null;
  try {
    if (!keep) team.store.agents.setNote(id, 'preserved_state', null);
    else if (agent.conversation) preserve(team, agent, agent.conversation);
  } catch (error) {
    if (isDiskFull(error)) throw error;
    team.log(`${agent.name}'s state could not be saved`, error);
    warning = `The conversation was cleared, but its state could not be saved (${messageOf(error)}), so the next one will not know of it.`;
  }
  changeAgent(team, id, (current) => {
    // A message that was out as the clear began may have come back unseen.
    cancelForClear(team, current);
    team.store.agents.setNote(id, 'hand_over', null);
    Object.assign(current, { conversation: null, contextPercent: null });
    warn(current, 'conversation', warning);
  });
}
