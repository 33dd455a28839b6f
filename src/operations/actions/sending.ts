import { createHash } from 'node:crypto';
import { runOf, type Agent } from '../../core/agent/agent.ts';
import { adderHeader } from '../../core/agent/message-text.ts';
import { isFinal, type Message } from '../../core/agent/message.ts';
import { awaitsSomeone, hasMessageAt, statusOf, staysStopped } from '../../core/agent/state.ts';
import { operationError, validationError } from '../../core/errors.ts';
import { parseAgentName, type MessageId } from '../../core/names.ts';
import type { Session } from '../../core/session.ts';
import { findAgent, findMessage } from '../../engine/lookups.ts';
import { enqueue } from '../../engine/messages.ts';
import type { Deadline } from '../../ports/deadline.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';

const DELIVERY_MS = 5000;

export interface SendRequest {
  agentName: string;
  text: string;
  withHeader: boolean;
  when: Message['when'];
  idempotencyKey?: string;
}

type Content = Pick<SendRequest, 'text' | 'withHeader'>;

const addressedTo = ({ name, sessionId }: Agent, { text, withHeader }: Content) => ({
  header: withHeader ? adderHeader(name, sessionId) : '',
  text,
});

export function sendMessage(team: Team, call: Call, request: SendRequest): MessageId {
  return call.once(() => {
    const agent = findAgent(team, request.agentName);
    const { idempotencyKey: key, when } = request;
    const idempotency =
      key === undefined ? null : { key, digest: createHash('sha256').update(request.text).digest('hex') };
    const first = idempotency && team.store.messages.withKey(agent.id, idempotency.key);
    if (!first) return enqueue(team, agent, addressedTo(agent, request), { source: 'caller', when, idempotency });
    if (first.idempotency?.digest === idempotency.digest) return first.id;
    throw validationError(
      `This idempotency_key was used for other text, in message ${first.id}. Use a new key for a new message.`,
    );
  });
}

/** Waits for the message's delivery if that is imminent, or for its end if `forResponse`. True if time ran out. */
export async function followMessage(
  team: Team,
  deadline: Deadline,
  id: MessageId,
  { forResponse, timeoutMs }: { forResponse: boolean; timeoutMs: number },
): Promise<boolean> {
  const { agentId } = findMessage(team, id);
  const probe = () => {
    const agent = team.store.agents.get(agentId);
    const message = agent?.inbox.find((open) => open.id === id);
    if (!agent || !message || isFinal(message) || awaitsSomeone(agent) || staysStopped(agent)) return true;
    return !forResponse && !isNextUp(agent, message);
  };
  // A timeout of 0 means "do not wait for the reply", not "do not even see it delivered".
  const limit = deadline.within(forResponse ? timeoutMs : Math.max(timeoutMs, DELIVERY_MS));
  return !(await team.changes[forResponse ? 'watch' : 'until']([agentId], probe, limit));
}

function isNextUp(agent: Agent, message: Message): boolean {
  if (agent.contact.type !== 'in_touch' || hasMessageAt(agent, 'delivered') || runOf(agent)?.live.busy) return false;
  if (message.stage === 'handed') return true;
  return statusOf(agent) === 'ACTIVE' && !hasMessageAt(agent, 'handed') && agent.inbox[0] === message;
}

/** To the named agents, or else to every agent of the session that has a conversation. All get it, or none. */
export function broadcast(team: Team, call: Call, session: Session, names: string[] | undefined, content: Content) {
  const send = () => {
    const members = team.store.agents.inSession(session.id).filter(({ wanted }) => wanted.type !== 'cleared');
    const agents = names ? [...new Set(names.map(parseAgentName))].map((name) => findAgent(team, name)) : members;
    const outsider = agents.find(({ sessionId }) => sessionId !== session.id);
    if (outsider) throw validationError(`${outsider.name} is not in session ${session.name}. Nothing was sent.`);
    if (agents.length === 0)
      throw operationError(`Session ${session.name} has no agent that takes messages. Add one with create_agent.`);
    return agents.map((agent) => enqueue(team, agent, addressedTo(agent, content), { source: 'caller' })).join();
  };
  return call.once(send).split(',');
}
