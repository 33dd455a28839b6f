import { newConversation, type Agent, type ClaudeConfig } from '../domain/agent.ts';
import { operationError, resourceError, validationError } from '../domain/errors.ts';
import { counted } from '../domain/limits.ts';
import { newId, parseAgentName, type AgentId, type AgentName } from '../domain/names.ts';
import type { Session } from '../domain/session.ts';
import { realFolder } from '../host/files.ts';
import type { Call } from './call.ts';
import { checkLaunch } from './policy.ts';
import { changeAgent, findSession } from './roster.ts';
import { readMethod } from './runs.ts';
import { awaitStart } from './starting.ts';
import { agentIdFor, finishStep, takeStep } from './steps.ts';
import type { Team } from './team.ts';

export interface AgentOrder {
  session: string;
  name?: string;
  specialization?: string;
  promptSuffix?: string;
  config: ClaudeConfig;
  budgetUsd?: number;
}

export async function createAgent(team: Team, call: Call, order: AgentOrder): Promise<Agent> {
  call.progress(10, 'Checking the session and its capacity');
  if (!call.effect) await checkSite(team, call, findSession(team, order.session), order);
  // Checked and recorded in one transaction, so that two calls cannot both take the last place or one name.
  const id = call.once(() => enrol(team, findSession(team, order.session), order));
  call.progress(25, 'Launching Claude Code');
  team.changes.announce(id);
  const agent = await awaitStart(team, call, id);
  call.audit({ agent_name: agent.name, session_id: agent.sessionId });
  if (agent.status !== 'ERROR') return agent;
  await team.steps.run(id, async () => {
    if (!team.store.agents.get(id)) return;
    changeAgent(team, id, (failed) => (failed.step = { type: 'delete' }));
    await finishStep(team, id);
  });
  throw operationError(`${agent.name} could not start, and was not created. ${agent.error}`);
}

async function checkSite(team: Team, call: Call, session: Session, order: AgentOrder): Promise<void> {
  if (order.name !== undefined) parseAgentName(order.name);
  checkLaunch(team, call, session, order.config);
  const [folder] = await Promise.all([realFolder(team.runner.machine.host, session.rootPath), readMethod(team)]);
  if (!folder) {
    throw validationError(
      `The session's folder, ${session.rootPath}, is gone or cannot be entered. Restore it, or make a new session.`,
    );
  }
}

function enrol(team: Team, session: Session, order: AgentOrder): AgentId {
  const { store } = team;
  if (session.closing) throw operationError(`Session ${session.name} is being deleted. Use another session.`);
  const name = freeName(team, order.name);
  checkCapacity(team, session);
  const now = Date.now();
  const agent: Agent = {
    id: newId('agent'),
    name,
    sessionId: session.id,
    specialization: order.specialization || null,
    claudeConfig: order.config,
    workingDirectory: session.rootPath,
    createdAt: now,
    status: 'STARTING',
    activity: null,
    since: now,
    tick: store.nextTick(),
    error: null,
    warnings: {},
    step: { type: 'launch', notBefore: now },
    wanted: false,
    paused: false,
    crashes: 0,
    run: null,
    conversation: newConversation(now, store.lastTick()),
    attachCommand: null,
    tabDue: false,
    tab: null,
    hold: null,
    budgetUsd: order.budgetUsd ?? null,
    costUsd: 0,
    contextPercent: null,
    lastReply: null,
  };
  store.agents.add(agent);
  store.agents.setNote(agent.id, 'prompt_suffix', order.promptSuffix || null);
  return agent.id;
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
  const inSession = agents.filter(({ sessionId }) => sessionId === session.id).length;
  if (inSession >= mostInSession) {
    throw full(`Session ${session.name} has ${counted(inSession, 'agent')}`, 'max_agents_per_session');
  }
}

/** What deleting this agent would cut short, or null. */
export function workInProgress({ store }: Team, agent: Agent): string | null {
  const { waiting, handed, delivered } = store.messages.countOpen(agent.id);
  if (agent.activity === 'working' || handed + delivered > 0) return `${agent.name} is working`;
  return waiting > 0 && (agent.run || agent.step || agent.wanted)
    ? `${agent.name} has ${counted(waiting, 'queued message')}`
    : null;
}

export async function deleteAgent(team: Team, call: Call, name: string, force: boolean): Promise<void> {
  await takeStep(team, call, agentIdFor(team, call, name), (agent) => {
    const work = force ? null : workInProgress(team, agent);
    if (work) throw operationError(`${work}. Wait for it with wait_for_agents, or pass force to delete it anyway.`);
    agent.step = { type: 'delete' };
  });
}
