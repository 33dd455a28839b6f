import { createHash } from 'node:crypto';
import { needsSomeone, type Agent } from '../core/agent/agent.ts';
import { adderHeader, byteLength, prepareText, type PreparedText } from '../core/agent/message-text.ts';
import { isFinal, type Message } from '../core/agent/message.ts';
import { isCleared } from '../core/agent/status.ts';
import { operationError, resourceError, validationError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { parseAgentName, quoted, type MessageId } from '../core/names.ts';
import type { Session } from '../core/session.ts';
import { counted } from '../core/text.ts';
import { within, type Patience } from '../host/patience.ts';
import { interruptAnyTurn } from './bridge-controls.ts';
import type { Call } from './call.ts';
import { refuseIfCleared } from './control.ts';
import { addMessage, type Envelope } from './delivery.ts';
import { changeAgent, findAgent } from './roster.ts';
import type { Records, Team } from './team.ts';

export interface Letter {
  agentName: string;
  text: string;
  withHeader: boolean;
  when: Message['when'];
  idempotencyKey?: string;
}

export function findMessage({ store }: Records, id: string): Message {
  const message = store.messages.get(id.trim().toLowerCase());
  if (message) return message;
  throw validationError(`There is no message ${quoted(id)}. read_agent lists an agent's messages with their ids.`);
}

export function sendMessage(team: Team, call: Call, letter: Letter): MessageId {
  return call.once(() => {
    const agent = findAgent(team, letter.agentName);
    const prepared = prepareFor(agent, letter);
    const { idempotencyKey: key } = letter;
    const idempotency =
      key === undefined ? null : { key, digest: createHash('sha256').update(letter.text).digest('hex') };
    const first = idempotency && team.store.messages.withKey(agent.id, idempotency.key);
    if (!first) return enqueue(team, agent, prepared, { source: 'caller', when: letter.when, idempotency });
    if (first.idempotency?.digest === idempotency.digest) return first.id;
    throw validationError(
      `This idempotency_key was used for other text, in message ${first.id}. Use a new key for a new message.`,
    );
  });
}

export function enqueue(records: Records, { id }: Agent, prepared: PreparedText, envelope: Envelope): MessageId {
  let message!: Message;
  changeAgent(records, id, (agent) => {
    refuseIfCleared(agent);
    if (agent.step?.type === 'delete')
      throw operationError(`${agent.name} is being deleted. Send this to another agent.`);
    checkRoom(records, agent, prepared.text);
    message = addMessage(records, agent, prepared, envelope);
    if (agent.status === 'STOPPED' || agent.step?.type === 'stop') agent.wanted = true;
    if (agent.run && !records.listeners.has(agent)) agent.run.missedMessage = true;
    if (envelope.when === 'interrupt') interruptAnyTurn(records, agent);
  });
  return message.id;
}

function checkRoom({ store }: Records, agent: Agent, text: string): void {
  const { queuedMessagesPerAgent: most, queuedBytesPerAgent: mostBytes } = LIMITS;
  const { waiting } = store.messages.countOpen(agent.id);
  if (waiting < most && (waiting === 0 || store.messages.waitingBytes(agent.id) + byteLength(text) <= mostBytes))
    return;
  throw resourceError(
    `${agent.name}'s queue is full: it holds at most ${counted(most, 'message')} and ${counted(mostBytes, 'byte')}. ` +
      'Wait for it with wait_for_agents, then send this again.',
  );
}

/** Waits for the message's delivery if that is imminent, or for its end if `forResponse`. True if time ran out. */
export async function followMessage(
  team: Team,
  patience: Patience,
  id: MessageId,
  { forResponse, timeoutMs }: { forResponse: boolean; timeoutMs: number },
): Promise<boolean> {
  const { store } = team;
  const probe = () => {
    const message = findMessage(team, id);
    const agent = store.agents.get(message.agentId);
    if (!agent || isFinal(message) || needsSomeone(agent, store.requests.countOpen(agent.id))) return true;
    if (agent.status === 'STOPPED' && !agent.wanted) return true;
    return !forResponse && !isNextUp(team, agent, message);
  };
  const { agentId } = findMessage(team, id);
  // A timeout of 0 means "do not wait for the reply", not "do not even see it delivered".
  const limit = within(patience, forResponse ? timeoutMs : Math.max(timeoutMs, DELIVERY_MS));
  return !(await team.changes[forResponse ? 'watch' : 'until']([agentId], probe, limit));
}

const DELIVERY_MS = 5000;

function isNextUp({ store }: Records, agent: Agent, message: Message): boolean {
  const { handed, delivered } = store.messages.countOpen(agent.id);
  if (agent.outOfReach || agent.run?.unheard) return false;
  if (message.stage === 'delivered' || delivered > 0 || agent.run?.live.busy) return false;
  if (message.stage === 'handed') return true;
  return agent.status === 'ACTIVE' && handed === 0 && store.messages.at(agent.id, 'waiting', 1)[0]?.id === message.id;
}

/** To the named agents, or else to every agent of the session that has a conversation. All get it, or none. */
export function broadcast(
  team: Team,
  call: Call,
  session: Session,
  names: string[] | undefined,
  letter: Pick<Letter, 'text' | 'withHeader'>,
): string[] {
  const send = () => {
    const members = team.store.agents.inSession(session.id).filter(({ status }) => !isCleared(status));
    const agents = names ? [...new Set(names.map(parseAgentName))].map((name) => findAgent(team, name)) : members;
    const outsider = agents.find(({ sessionId }) => sessionId !== session.id);
    if (outsider) throw validationError(`${outsider.name} is not in session ${session.name}. Nothing was sent.`);
    if (agents.length === 0)
      throw operationError(`Session ${session.name} has no agent that takes messages. Add one with create_agent.`);
    return agents.map((agent) => enqueue(team, agent, prepareFor(agent, letter), { source: 'caller' })).join();
  };
  return call.once(send).split(',');
}

const prepareFor = (
  { name, sessionId }: Agent,
  { text, withHeader }: Pick<Letter, 'text' | 'withHeader'>,
): PreparedText => prepareText(text, withHeader ? adderHeader(name, sessionId) : '');
