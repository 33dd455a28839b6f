import { newAgent, type Agent } from '../../core/agent/agent.ts';
import { errorOf } from '../../core/agent/state.ts';
import type { AgentArguments } from '../../core/arguments.ts';
import { operationError, validationError } from '../../core/errors.ts';
import { derivedId, parseAgentName, quoted, type AgentId, type AgentName } from '../../core/names.ts';
import { hostName, podOf } from '../../core/placement.ts';
import type { Session } from '../../core/session.ts';
import { recordLane } from '../../engine/history.ts';
import { findSession } from '../../engine/lookups.ts';
import { changeAgent, isOverSessionBudget, tellAgent } from '../../engine/transitions.ts';
import { planWorktree } from '../../engine/work/worktrees.ts';
import type { Call } from '../call.ts';
import { programFor } from '../headless.ts';
import type { Team } from '../team.ts';
import { awaitStart, finishDeletion } from './intents.ts';
import { hostFor, reachPlaces, requireRoom } from './placing.ts';
import { checkMayApprove } from './policy.ts';
import { orderFor, type AgentOrder } from './roles.ts';

export interface Creation extends AgentArguments {
  session_id: string;
  agent_name?: string | undefined;
  role?: string | undefined;
  count?: number | undefined;
  from_conversation?: string | undefined;
}

export async function createAgents(team: Team, call: Call, creation: Creation): Promise<[Agent, ...Agent[]]> {
  call.progress(10, 'Checking the session and its capacity');
  const ids = (call.effect() ?? (await enrol(team, call, creation))).split(',') as AgentId[];
  const [first, ...rest] = await awaitStarts(team, call, ids);
  if (!first) throw new Error('No agent was made');
  call.audit({ agent_name: [first, ...rest].map(({ name }) => name).join(', '), session_id: first.sessionId });
  return [first, ...rest];
}

async function enrol(team: Team, call: Call, creation: Creation): Promise<string> {
  const {
    session_id: sessionId,
    agent_name: name,
    role,
    count = 1,
    from_conversation: conversationId,
    ...given
  } = creation;
  if (name !== undefined) parseAgentName(name);
  if (name !== undefined && count > 1) throw validationError('agent_name names one agent. Leave it out with count.');
  const session = findSession(team, sessionId);
  const { place, program } = await team.engine.links.reach(session);
  const order = orderFor(team, call, session, role, given);
  const [folder] = await Promise.all([place.realFolder(session.rootPath), team.settings.readPrompt()]);
  if (!folder) {
    throw validationError(
      `The session's folder, ${session.rootPath}, is gone or cannot be entered${place.where}. Restore it, or make a new session.`,
    );
  }
  if (conversationId && order.host)
    throw validationError(
      `A conversation stays on its own machine, so from_conversation cannot go with the host ${order.host}.`,
    );
  if (conversationId)
    checkMayApprove(team, call, 'bring in a conversation of theirs', 'Ask them to use the command line.');
  const forkOf = conversationId && (await program.findConversation(folder, conversationId));
  if (forkOf === null) {
    throw validationError(
      `There is no conversation ${quoted(conversationId ?? '')} in ${folder}${place.where}. In that conversation, /status shows its id.`,
    );
  }
  const orders = Array.from({ length: count }, () => ({ ...order, name, forkOf }));
  return withPlans(team, session, orders, (add) => call.once(() => add(findSession(team, session.id)).join()));
}

/**
 * Settles each agent's name and worktree, and lends `record` a function that adds them all. Called in one transaction,
 * it keeps two calls from both taking the last place or one name.
 */
export async function withPlans<Result>(
  team: Team,
  session: Session,
  orders: readonly AgentOrder[],
  record: (add: (session: Session) => AgentId[]) => Result,
): Promise<Result> {
  checkCapacity(team, session, orders);
  await reachPlaces(
    team,
    orders.map(({ host }) => host),
  );
  const releases: (() => void)[] = [];
  try {
    const named = orders.map((order) => {
      const identity = { id: derivedId('agent', team.uuid()), name: freeName(team, order.name) };
      // No other call is to pick this name while a branch is planned for it.
      releases.push(team.store.names.hold(identity.name));
      return { identity, order };
    });
    const planOf = ({ identity, order }: (typeof named)[number]) =>
      order.worktree ? planWorktree(team, session, identity, order.base) : null;
    const plans = await Promise.all(named.map(async (each) => ({ ...each, plan: await planOf(each) })));
    return record((current) => {
      if (current.closing) throw operationError(`Session ${current.name} is being deleted. Use another session.`);
      if (current.remote?.remote !== session.remote?.remote)
        throw operationError(`The landing of ${current.name} has just changed. Try again.`);
      checkCapacity(team, current, orders);
      return plans.map((planned) => addAgent(team, current, planned));
    });
  } finally {
    for (const release of releases) release();
  }
}

interface Planned {
  identity: Pick<Agent, 'id' | 'name'>;
  order: AgentOrder;
  plan: Awaited<ReturnType<typeof planWorktree>> | null;
}

function addAgent(team: Team, session: Session, { identity, order, plan }: Planned): AgentId {
  const { store, changes, clock } = team;
  const { id } = identity;
  freeName(team, identity.name);
  const profile = {
    ...identity,
    sessionId: session.id,
    host: hostFor(team, session, order.host, id),
    role: order.role,
    specialization: order.specialization || null,
    program: programFor(order.headless),
    options: order.claude_config,
    // On another machine its folder is known once that machine is up.
    workingDirectory: order.host ? '' : (plan?.worktree.directory ?? session.rootPath),
    worktree: plan?.worktree ?? null,
    takeTasks: order.take_tasks ?? false,
    takeReviews: order.take_reviews ?? false,
    freshContext: order.fresh_context ?? false,
    mayRunCheck: order.allow_check,
    budgetUsd: order.budget_usd ?? null,
    isSessionOverBudget: isOverSessionBudget(team, session),
  };
  const agent = newAgent(profile, clock.now(), store.nextTick(), order.forkOf);
  store.agents.add(agent);
  recordLane(team, agent);
  store.names.use(agent);
  store.notes.set(id, 'prompt_suffix', order.system_prompt_suffix || null);
  changeAgent(team, id, { type: 'warned', topic: 'worktree', warning: plan?.warnings.join(' ') ?? null });
  const down = podOf(agent.host) ? null : team.sites.whyDown(agent);
  if (down) changeAgent(team, id, { type: 'host_lost', why: down.message });
  store.afterCommit(() => changes.announce(id));
  return id;
}

/** An agent whose start fails is deleted again, and the error then says which of the others did start. */
export async function awaitStarts(
  team: Team,
  call: Call,
  ids: readonly AgentId[],
  details: object = {},
): Promise<Agent[]> {
  call.progress(25, 'Launching Claude Code');
  const agents = await Promise.all(ids.map((id) => awaitStart(team, call, id)));
  const failed = agents.filter((agent) => errorOf(agent) !== null);
  const [first] = failed;
  if (!first) return agents;
  for (const agent of failed) tellAgent(team, agent.id, { type: 'delete_asked', startError: errorOf(agent) });
  await Promise.all(failed.map(({ id }) => finishDeletion(team, id)));
  const names = failed.map(({ name }) => name).join(', ');
  const failure = `${names} could not start, and ${failed.length > 1 ? 'were' : 'was'} not created.`;
  if (agents.length === 1 && Object.keys(details).length === 0) throw operationError(`${failure} ${errorOf(first)}`);
  const started = agents.filter((agent) => !failed.includes(agent)).map(({ name }) => name);
  const rest = started.length > 0 ? `${started.join(', ')} started.` : 'No agent started.';
  throw operationError(`${failure} ${rest} The session stays: add what it lacks with create_agent. ${errorOf(first)}`, {
    ...details,
    started,
    failed: failed.map(({ name, role }) => ({ agent_name: name, role })),
  });
}

function freeName({ store }: Team, wanted: string | undefined): AgentName {
  if (wanted === undefined) return store.names.unused();
  const name = parseAgentName(wanted);
  if (!store.agents.named(name)) return name;
  throw validationError(`${name} already exists. Leave agent_name out to get the next free name.`);
}

function checkCapacity({ store, settings }: Team, session: Session, orders: readonly AgentOrder[]): void {
  const { max_agents: inAll, max_agents_per_session: inSession, hosts, clusters } = settings.current();
  const agents = store.agents.all();
  requireRoom('Muster', agents.length, orders.length, inAll, 'max_agents');
  const places = orders.flatMap(({ host }) => host ?? session.host ?? []);
  for (const name of new Set(places)) {
    const [kind, entry] =
      Object.hasOwn(clusters, name) && name !== session.host ? ['Cluster', clusters[name]] : ['Host', hosts[name]];
    const there = agents.filter(({ host }) => host && hostName(host) === name).length;
    const more = places.filter((each) => each === name).length;
    requireRoom(
      `${kind} ${name}`,
      there,
      more,
      entry?.max_agents ?? Infinity,
      `that ${kind.toLowerCase()}'s max_agents`,
    );
  }
  const own = agents.filter(({ sessionId }) => sessionId === session.id).length;
  requireRoom(`Session ${session.name}`, own, orders.length, inSession, 'max_agents_per_session');
}
