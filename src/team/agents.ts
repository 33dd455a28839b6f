import { isUnseen, mayBeWorking, newAgent, warn, type Agent, type ClaudeConfig } from '../core/agent/agent.ts';
import { operationError, resourceError, validationError } from '../core/errors.ts';
import { newId, parseAgentName, type AgentId, type AgentName } from '../core/names.ts';
import type { Session } from '../core/session.ts';
import { counted } from '../core/text.ts';
import type { Remains } from '../core/worktree.ts';
import { realFolder } from '../host/files.ts';
import type { Call } from './call.ts';
import { checkLaunch } from './policy.ts';
import { agentWithId, changeAgent, findSession } from './roster.ts';
import { readMethod } from './runs.ts';
import { awaitStart } from './starting.ts';
import { agentIdFor, finishStep, takeStep } from './steps.ts';
import type { Team } from './team.ts';
import { describeUnmerged, planFor } from './work/worktrees.ts';

export interface AgentOrder {
  session: string;
  name?: string;
  specialization?: string;
  promptSuffix?: string;
  config: ClaudeConfig;
  budgetUsd?: number;
  worktree: boolean;
  base?: string;
  takeTasks: boolean;
}

export async function createAgent(team: Team, call: Call, order: AgentOrder): Promise<Agent> {
  call.progress(10, 'Checking the session and its capacity');
  if (!call.effect) await checkSite(team, call, findSession(team, order.session), order);
  const id = (call.effect as AgentId | undefined) ?? (await enrol(team, call, order));
  call.progress(25, 'Launching Claude Code');
  team.changes.announce(id);
  const agent = await awaitStart(team, call, id);
  call.audit({ agent_name: agent.name, session_id: agent.sessionId });
  if (agent.status !== 'ERROR') return agent;
  await team.steps.run(id, async () => {
    if (!team.store.agents.get(id)) return;
    changeAgent(team, id, (failed) => (failed.step = { type: 'delete', failedToStart: true }));
    await finishStep(team, id);
  });
  throw operationError(`${agent.name} could not start, and was not created. ${agent.error}`);
}

async function checkSite(team: Team, call: Call, session: Session, order: AgentOrder): Promise<void> {
  if (order.name !== undefined) parseAgentName(order.name);
  if (order.base !== undefined && !order.worktree) throw validationError('base goes with worktree: true.');
  const { machine } = await team.hosts.reach(session);
  checkLaunch(team, call, session, order.config);
  const [folder] = await Promise.all([realFolder(machine.host, session.rootPath), readMethod(team)]);
  if (!folder) {
    throw validationError(
      `The session's folder, ${session.rootPath}, is gone or cannot be entered${machine.where}. Restore it, or make a new session.`,
    );
  }
}

async function enrol(team: Team, call: Call, order: AgentOrder): Promise<AgentId> {
  const { store } = team;
  checkCapacity(team, findSession(team, order.session));
  const identity = { id: newId('agent'), name: freeName(team, order.name) };
  // No other call is to pick this name while a branch is planned for it.
  const plan = order.worktree
    ? await store.agents.holdName(identity.name, () =>
        planFor(team, findSession(team, order.session), identity, order.base),
      )
    : null;
  // Checked and recorded in one transaction, so that two calls cannot both take the last place or one name.
  return call.once(() => {
    freeName(team, identity.name);
    const session = findSession(team, order.session);
    if (session.closing) throw operationError(`Session ${session.name} is being deleted. Use another session.`);
    checkCapacity(team, session);
    const role = {
      ...identity,
      sessionId: session.id,
      host: session.host,
      specialization: order.specialization || null,
      claudeConfig: order.config,
      workingDirectory: plan?.worktree.directory ?? session.rootPath,
      worktree: plan?.worktree ?? null,
      takeTasks: order.takeTasks,
      budgetUsd: order.budgetUsd ?? null,
    };
    const agent = newAgent(role, Date.now(), store.nextTick());
    warn(agent, 'worktree', plan?.warnings.join(' ') ?? null);
    store.agents.add(agent);
    store.agents.setNote(agent.id, 'prompt_suffix', order.promptSuffix || null);
    return agent.id;
  });
}

function freeName({ store }: Team, wanted: string | undefined): AgentName {
  if (wanted === undefined) return store.agents.unusedName();
  const name = parseAgentName(wanted);
  if (!store.agents.named(name)) return name;
  throw validationError(`${name} already exists. Leave agent_name out to get the next free name.`);
}

function checkCapacity({ store, settings }: Team, session: Session): void {
  const { max_agents: most, max_agents_per_session: mostInSession } = settings.current();
  const agents = store.agents.all();
  const full = (what: string, setting: string) =>
    resourceError(`${what}, which is the limit. Delete one, or raise ${setting} in config.json.`);
  if (agents.length >= most) throw full(`Muster has ${counted(agents.length, 'agent')}`, 'max_agents');
  const onHost = agents.filter(({ host }) => host === session.host).length;
  if (session.host && onHost >= (settings.current().hosts[session.host]?.max_agents ?? Infinity)) {
    throw full(`Host ${session.host} has ${counted(onHost, 'agent')}`, "that host's max_agents");
  }
  const inSession = agents.filter(({ sessionId }) => sessionId === session.id).length;
  if (inSession >= mostInSession) {
    throw full(`Session ${session.name} has ${counted(inSession, 'agent')}`, 'max_agents_per_session');
  }
}

/** What deleting this agent would cut short, or null. */
export function workInProgress({ store }: Team, agent: Agent): string | null {
  const { waiting, inFlight } = store.messages.countOpen(agent.id);
  if (agent.lastMerge?.state === 'checking') return `${agent.name}'s work is being merged`;
  if (isUnseen(agent)) return mayBeWorking(agent);
  if (agent.activity === 'working' || inFlight > 0) return `${agent.name} is working`;
  return waiting > 0 && (agent.run || agent.step || agent.wanted)
    ? `${agent.name} has ${counted(waiting, 'queued message')}`
    : null;
}

/** With force, what is on a host that the user has taken out of config.json is forgotten. */
export async function reachToDelete({ hosts }: Team, place: Pick<Session, 'host'>, force: boolean): Promise<void> {
  if (!force || !hosts.isRemoved(place)) await hosts.hearFrom(place);
}

export async function deleteAgent(team: Team, call: Call, name: string, force: boolean): Promise<Remains> {
  const id = agentIdFor(team, call, name);
  const isRecorded = team.store.agents.get(id)?.step?.type === 'delete';
  if (!call.effect) await reachToDelete(team, agentWithId(team, id), force || isRecorded);
  // A delete that is already on record needs only to be finished.
  if (isRecorded) call.once(() => id);
  const unmerged = force || call.effect ? null : await describeUnmerged(team, agentWithId(team, id));
  const left = await takeStep(team, call, id, (agent) => {
    const work = force ? null : workInProgress(team, agent);
    if (work) throw operationError(`${work}. Wait for it with wait_for_agents, or pass force to delete it anyway.`);
    if (unmerged)
      throw operationError(`${unmerged}. Use merge_work first, or pass force, which keeps the work on its branch.`);
    agent.step = { type: 'delete' };
  });
  if (left)
    throw operationError(`An earlier attempt to delete ${left.name} failed, so it is still there. Repeat the call.`);
  return team.store.agents.remains(id) ?? { keptBranch: null, kept: [] };
}
