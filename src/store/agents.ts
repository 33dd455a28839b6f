import { runOf, type Agent } from '../core/agent/agent.ts';
import type { AgentId, AgentName, SessionId } from '../core/names.ts';
import type { Remains } from '../core/worktree.ts';
import { AgentCache, type Entry } from './agent-cache.ts';
import type { Database } from './database.ts';
import type { Messages } from './messages.ts';
import type { Requests } from './requests.ts';

/** An agent's messages and requests have tables of their own. */
const rowOf = ({ inbox: _inbox, requests: _requests, ...rest }: Agent): string => JSON.stringify(rest);

/** Every event reads an agent, so they are all kept in memory. Each change is written through at once. */
export class Agents {
  #cache: AgentCache | null = null;

  constructor(
    private readonly db: Database,
    private readonly messages: Messages,
    private readonly requests: Requests,
    private readonly now: () => number,
  ) {}

  all(): Agent[] {
    return Array.from(this.#cached().entries.values(), ({ agent }) => agent);
  }

  inSession(sessionId: SessionId): Agent[] {
    return this.#cached().find('session', sessionId);
  }

  onHost(host: string | null): Agent[] {
    return this.#cached().find('host', host);
  }

  get(id: AgentId): Agent | undefined {
    return this.#cached().entries.get(id)?.agent;
  }

  named(name: string): Agent | undefined {
    return this.#cached().find('name', name)[0];
  }

  withRun(runId: string): Agent | undefined {
    return this.#cached().find('run', runId)[0];
  }

  inConversation(conversationId: string): Agent[] {
    return this.#cached().find('conversation', conversationId);
  }

  reviewersIn(sessionId: SessionId): Agent[] {
    return this.#cached().find('reviewing', sessionId);
  }

  /** Those with a warning that a step of their work is being tried again. */
  retryingIn(sessionId: SessionId): Agent[] {
    return this.#cached().find('retrying', sessionId);
  }

  /** Those that the session's budget holds. */
  overBudgetIn(sessionId: SessionId): Agent[] {
    return this.#cached().find('overBudget', sessionId);
  }

  add(agent: Agent): void {
    const cache = this.#cached();
    const row = rowOf(agent);
    this.db.run('INSERT INTO agents VALUES (?, ?, ?, NULL, ?)', agent.id, agent.name, agent.sessionId, row);
    this.#put(cache, { agent, row });
  }

  /** False if its row was up to date. Whoever calls this also saves the messages and requests that have changed. */
  save(agent: Agent): boolean {
    const cache = this.#cached();
    const row = rowOf(agent);
    const hasChanged = row !== cache.entries.get(agent.id)?.row;
    if (hasChanged)
      this.db.run('UPDATE agents SET run_id = ?, data = ? WHERE id = ?', runOf(agent)?.id ?? null, row, agent.id);
    this.#put(cache, { agent, row });
    return hasChanged;
  }

  /** What is left of it stays on record for a while, for a call that lost its daemon and asks again. */
  remove({ id, name, sessionId }: Agent, remains: Remains): void {
    const cache = this.#cached();
    const data = JSON.stringify({ name, ...remains });
    this.db.run('INSERT INTO deleted_agents VALUES (?, ?, ?, ?)', id, sessionId, this.now(), data);
    this.db.run('DELETE FROM agents WHERE id = ?', id);
    cache.put(id, undefined);
    // Putting it back would make it the last, so all are read again.
    this.db.afterRollback(() => (this.#cache = null));
  }

  remains(id: AgentId): Remains | undefined {
    return this.db.record('SELECT data FROM deleted_agents WHERE id = ?', id);
  }

  deletedSince(sessionId: SessionId, time: number): (Remains & { name: AgentName })[] {
    return this.db.records(
      `SELECT data FROM deleted_agents WHERE session_id = ? AND time >= ? ORDER BY length(data ->> 'name'), data ->> 'name'`,
      sessionId,
      time,
    );
  }

  #put(cache: AgentCache, entry: Entry): void {
    const { id } = entry.agent;
    const before = cache.entries.get(id);
    cache.put(id, entry);
    this.db.afterRollback(() => cache.put(id, before));
  }

  #cached(): AgentCache {
    if (this.#cache) return this.#cache;
    const cache = new AgentCache();
    for (const stored of this.db.records<Omit<Agent, 'inbox' | 'requests'>>('SELECT data FROM agents ORDER BY rowid')) {
      const agent = { ...stored, inbox: this.messages.open(stored.id), requests: this.requests.open(stored.id) };
      cache.put(agent.id, { agent, row: rowOf(agent) });
    }
    return (this.#cache = cache);
  }
}
