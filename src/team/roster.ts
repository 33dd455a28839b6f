import { activityOf, shownState, type Agent } from '../core/agent/agent.ts';
import type { Request } from '../core/agent/request.ts';
import { isStarting, moveTo } from '../core/agent/status.ts';
import { validationError } from '../core/errors.ts';
import { parseAgentName, quoted, type AgentId } from '../core/names.ts';
import type { Session } from '../core/session.ts';
import { handOverNext } from './delivery.ts';
import type { Records } from './team.ts';

export function findSession({ store }: Records, idOrName: string): Session {
  const session = store.sessions.find(idOrName);
  if (session) return session;
  const names = store.sessions.all().map(({ name }) => name);
  const hint = names.length > 0 ? `The sessions are: ${names.join(', ')}.` : 'Make one with create_session.';
  throw validationError(`There is no session ${quoted(idOrName)}. ${hint}`);
}

export function findAgent({ store }: Records, text: string): Agent {
  const name = parseAgentName(text);
  const agent = store.agents.named(name);
  if (agent) return agent;
  const names = store.agents.all().map((other) => other.name);
  const hint = names.length > 0 ? `The agents are: ${names.join(', ')}.` : 'Make one with create_agent.';
  throw validationError(`There is no agent ${name}. ${hint}`);
}

export function agentWithId({ store }: Records, id: AgentId): Agent {
  const agent = store.agents.get(id);
  if (agent) return agent;
  throw validationError('The agent has just been deleted. See get_session_status for those that remain.');
}

/**
 * The one way to change an agent, its messages or its requests. In the same transaction it draws the
 * consequences (ready, next message, activity), so no reader ever sees a state in between.
 */
export function changeAgent(records: Records, id: AgentId, change: (agent: Agent) => void): Agent {
  const { store, changes } = records;
  return store.transaction(() => {
    const agent = agentWithId(records, id);
    const before = shownState(agent);
    const runId = agent.run?.id;
    if (store.backlog.stops.has(id)) {
      beginStop(agent);
      store.afterCommit(() => store.backlog.stops.delete(id));
    }
    change(agent);
    if (runId && agent.run?.id !== runId) store.afterCommit(() => store.backlog.forgetRun(runId));
    if (isStarting(agent.status) && !agent.step && agent.run?.bridge) moveTo(agent, 'ACTIVE');
    handOverNext(records, agent);
    const { waiting, inFlight } = store.messages.countOpen(id);
    agent.activity = activityOf(agent, {
      waiting,
      inFlight,
      requests: store.requests.countOpen(id),
    });
    if (shownState(agent).status !== before.status || agent.activity !== before.activity) {
      agent.since = Date.now();
      agent.tick = store.nextTick();
      store.timeline.add(agent);
    }
    store.agents.save(agent);
    store.afterCommit(() => changes.announce(id));
    return agent;
  });
}

export function beginStop(agent: Agent): void {
  Object.assign(agent, { step: { type: 'stop' }, wanted: false, parked: false, paused: false });
}

export function openRequest(
  { store }: Records,
  agent: Agent,
  request: Pick<Request, 'id' | 'subject' | 'summary'>,
): void {
  store.requests.save({ ...request, agentId: agent.id, openedAt: Date.now(), answer: null, settled: null });
  agent.tick = store.nextTick();
}

export function settleRequests(
  { store }: Records,
  agent: Agent,
  settled: NonNullable<Request['settled']>,
  which: (request: Request) => boolean = () => true,
): void {
  for (const request of store.requests.open(agent.id).filter(which)) store.requests.save({ ...request, settled });
}
