// Records by what a caller or an agent calls them. Each error says what there is instead.
import type { Agent } from '../core/agent/agent.ts';
import type { Message } from '../core/agent/message.ts';
import type { Request } from '../core/agent/request.ts';
import { validationError } from '../core/errors.ts';
import { parseAgentName, quoted, type AgentId, type SessionId } from '../core/names.ts';
import type { Session } from '../core/session.ts';
import { taskIdIn, type Task } from '../core/task/task.ts';
import type { Store } from '../store/store.ts';

interface Source {
  store: Store;
}

export function findSession({ store }: Source, idOrName: string): Session {
  const session = store.sessions.find(idOrName);
  if (session) return session;
  const names = store.sessions.all().map(({ name }) => name);
  const hint = names.length > 0 ? `The sessions are: ${names.join(', ')}.` : 'Make one with create_session.';
  throw validationError(`There is no session ${quoted(idOrName)}. ${hint}`);
}

export function findAgent({ store }: Source, text: string): Agent {
  const name = parseAgentName(text);
  const agent = store.agents.named(name);
  if (agent) return agent;
  const names = store.agents.all().map((other) => other.name);
  const hint = names.length > 0 ? `The agents are: ${names.join(', ')}.` : 'Make one with create_agent.';
  throw validationError(`There is no agent ${name}. ${hint}`);
}

export function agentWithId({ store }: Source, id: AgentId): Agent {
  const agent = store.agents.get(id);
  if (agent) return agent;
  throw validationError('The agent has just been deleted. See get_session_status for those that remain.');
}

export function findMessage({ store }: Source, id: string): Message {
  const message = store.messages.get(id.trim().toLowerCase());
  if (message) return message;
  throw validationError(`There is no message ${quoted(id)}. read_agent lists an agent's messages with their ids.`);
}

export function findRequest({ store }: Source, id: string): Request {
  const request = store.requests.get(id.trim().toLowerCase());
  if (request) return request;
  // An agent's name is not taken for its request, which could by then be another than the one that was read.
  const agent = store.agents.all().find(({ name }) => name.toLowerCase() === id.trim().toLowerCase());
  const open = (agent?.requests ?? []).map((each) => `${each.id} (${each.summary})`);
  const hint =
    open.length > 0 ? `Give the id of what it asks: ${open.join('; ')}` : 'get_session_status shows the open ones.';
  throw validationError(`There is no request ${quoted(id)}. ${hint}`);
}

export function findTask({ store }: Source, sessionId: SessionId, text: string): Task {
  const id = taskIdIn(text);
  const task = id && store.tasks.get(sessionId, id);
  if (task) return task;
  throw validationError(`There is no task ${quoted(text)} in this session. list_tasks shows the tasks.`);
}
