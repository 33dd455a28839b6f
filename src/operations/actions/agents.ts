import { newAgent, runOf, type Agent } from '../../core/agent/agent.ts';
import type { ProgramOptions } from '../../core/agent/options.ts';
import {
  activityOf,
  errorOf,
  isInTransition,
  isInTurn,
  isOutOfContact,
  mayBeWorking,
  willResume,
} from '../../core/agent/state.ts';
import { operationError, resourceError, validationError } from '../../core/errors.ts';
import { derivedId, parseAgentName, type AgentId, type AgentName } from '../../core/names.ts';
import type { Session } from '../../core/session.ts';
import { counted } from '../../core/text.ts';
import type { Remains } from '../../core/worktree.ts';
import { agentWithId, findSession } from '../../engine/lookups.ts';
import type { Located } from '../../engine/sites.ts';
import { changeAgent, tellAgent } from '../../engine/transitions.ts';
import { openSubmissionsOf } from '../../engine/work/board.ts';
import { describeUnmerged } from '../../engine/work/departure.ts';
import { planWorktree } from '../../engine/work/worktrees.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { agentIdFor, awaitStart, finishDeletion, recordIntent } from './intents.ts';
import { checkLaunch } from './policy.ts';

export interface AgentOrder {
  session: string;
  name?: string;
  specialization?: string;
  promptSuffix?: string;
  config: ProgramOptions;
  budgetUsd?: number;
  worktree: boolean;
  base?: string;
  takeTasks: boolean;
  takeReviews: boolean;
}

export async function createAgent(team: Team, call: Call, order: AgentOrder): Promise<Agent> {
  call.progress(10, 'Checking the session and its capacity');
  if (!call.effect()) await checkSite(team, call, findSession(team, order.session), order);
  const id = (call.effect() as AgentId | undefined) ?? (await enrol(team, call, order));
  call.progress(25, 'Launching Claude Code');
  const agent = await awaitStart(team, call, id);
  call.audit({ agent_name: agent.name, session_id: agent.sessionId });
  if (errorOf(agent) === null) return agent;
  tellAgent(team, id, { type: 'delete_asked', startError: errorOf(agent) });
  await finishDeletion(team, id);
  throw operationError(`${agent.name} could not start, and was not created. ${errorOf(agent)}`);
}

async function checkSite(team: Team, call: Call, session: Session, order: AgentOrder): Promise<void> {
  if (order.name !== undefined) parseAgentName(order.name);
  if (order.base !== undefined && !order.worktree) throw validationError('base goes with worktree: true.');
  if (order.takeReviews && !order.worktree) throw validationError('take_reviews goes with worktree: true.');
  const { place } = await team.engine.links.reach(session);
  checkLaunch(team, call, session, order.config);
  const [folder] = await Promise.all([place.realFolder(session.rootPath), team.settings.readPrompt()]);
  if (!folder) {
    throw validationError(
      `The session's folder, ${session.rootPath}, is gone or cannot be entered${place.where}. Restore it, or make a new session.`,
    );
  }
}

async function enrol(team: Team, call: Call, order: AgentOrder): Promise<AgentId> {
  const { store, changes, clock } = team;
  checkCapacity(team, findSession(team, order.session));
  const identity = { id: derivedId('agent', team.uuid()), name: freeName(team, order.name) };
  // No other call is to pick this name while a branch is planned for it.
  const releaseName = store.names.hold(identity.name);
  try {
    const plan = order.worktree
      ? await planWorktree(team, findSession(team, order.session), identity, order.base)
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
        options: order.config,
        workingDirectory: plan?.worktree.directory ?? session.rootPath,
        worktree: plan?.worktree ?? null,
        takeTasks: order.takeTasks,
        takeReviews: order.takeReviews,
        budgetUsd: order.budgetUsd ?? null,
      };
      const agent = newAgent(role, clock.now(), store.nextTick());
      store.agents.add(agent);
      store.names.use(agent);
      store.notes.set(agent.id, 'prompt_suffix', order.promptSuffix || null);
      changeAgent(team, agent.id, { type: 'warned', topic: 'worktree', warning: plan?.warnings.join(' ') ?? null });
      const down = team.sites.whyDown(session);
      if (down) changeAgent(team, agent.id, { type: 'host_lost', why: down.message });
      store.afterCommit(() => changes.announce(agent.id));
      return agent.id;
    });
  } finally {
    releaseName();
  }
}

function freeName({ store }: Team, wanted: string | undefined): AgentName {
  if (wanted === undefined) return store.names.unused();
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
export function workInProgress(team: Team, agent: Agent): string | null {
  if (openSubmissionsOf(team, agent).some(({ merge }) => merge?.state === 'checking'))
    return `${agent.name}'s work is being merged`;
  if (isOutOfContact(agent)) return mayBeWorking(agent);
  if (activityOf(agent) === 'working' || isInTurn(agent)) return `${agent.name} is working`;
  const willGetThem = runOf(agent) !== null || isInTransition(agent) || willResume(agent);
  return agent.inbox.length > 0 && willGetThem
    ? `${agent.name} has ${counted(agent.inbox.length, 'queued message')}`
    : null;
}

/** With force, what is on a host that the user has taken out of config.json is forgotten. */
export async function reachToDelete({ sites, engine }: Team, located: Located, force: boolean): Promise<void> {
  if (!force || !sites.isRemoved(located)) await engine.links.hearFrom(located);
}

export async function deleteAgent(team: Team, call: Call, name: string, force: boolean): Promise<Remains> {
  const id = agentIdFor(team, call, name);
  const isRecorded = team.store.agents.get(id)?.wanted.type === 'deleted';
  if (!call.effect()) await reachToDelete(team, agentWithId(team, id), force || isRecorded);
  // A delete that is already on record needs only to be finished.
  if (isRecorded) call.once(() => id);
  const unmerged = force || call.effect() ? null : await describeUnmerged(team, agentWithId(team, id));
  await recordIntent(team, call, id, (agent) => {
    const work = force ? null : workInProgress(team, agent);
    if (work) throw operationError(`${work}. Wait for it with wait_for_agents, or pass force to delete it anyway.`);
    if (unmerged)
      throw operationError(`${unmerged}. Use merge_work first, or pass force, which keeps the work on its branch.`);
    return { type: 'delete_asked', startError: null };
  });
  await finishDeletion(team, id);
  return team.store.agents.remains(id) ?? { keptBranch: null, kept: [] };
}
