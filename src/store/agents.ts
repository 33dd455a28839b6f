import { runOf, type Agent } from '../core/agent/agent.ts';
import type { AgentId, AgentName, SessionId } from '../core/names.ts';
import type { Remains } from '../core/worktree.ts';
import type { Database } from './database.ts';
import type { Messages } from './messages.ts';
import type { Requests } from './requests.ts';

/** An agent's messages and requests have tables of their own. */
const rowOf = ({ inbox: _inbox, requests: _requests, ...rest }: Agent): string => JSON.stringify(rest);

/** Every event reads an agent, so they are all kept in memory. Each change is written through at once. */
export class Agents {
  #cache: Map<AgentId, { agent: Agent; row: string }> | null = null;

  constructor(
    private readonly db: Database,
    private readonly messages: Messages,
    private readonly requests: Requests,
    private readonly now: () => number,
  ) {}

  all(): Agent[] {
    return Array.from(this.#entries().values(), ({ agent }) => agent);
  }

  inSession(sessionId: SessionId): Agent[] {
    return this.all().filter((agent) => agent.sessionId === sessionId);
  }

  get(id: AgentId): Agent | undefined {
    return this.#entries().get(id)?.agent;
  }

  named(name: string): Agent | undefined {
    return this.all().find((agent) => agent.name === name);
  }

  withRun(runId: string): Agent | undefined {
    return this.all().find((agent) => runOf(agent)?.id === runId);
  }

  add(agent: Agent): void {
    const entries = this.#entriesToChange();
    const row = rowOf(agent);
    this.db.run('INSERT INTO agents VALUES (?, ?, ?, NULL, ?)', agent.id, agent.name, agent.sessionId, row);
    entries.set(agent.id, { agent, row });
  }

  /** False if its row was up to date. Whoever calls this also saves the messages and requests that have changed. */
  save(agent: Agent): boolean {
    const entries = this.#entriesToChange();
    const row = rowOf(agent);
    const hasChanged = row !== entries.get(agent.id)?.row;
    if (hasChanged)
      this.db.run('UPDATE agents SET run_id = ?, data = ? WHERE id = ?', runOf(agent)?.id ?? null, row, agent.id);
    entries.set(agent.id, { agent, row });
    return hasChanged;
  }

  /** What is left of it stays on record for a while, for a call that lost its daemon and asks again. */
  remove({ id, name, sessionId }: Agent, remains: Remains): void {
    const entries = this.#entriesToChange();
    const data = JSON.stringify({ name, ...remains });
    this.db.run('INSERT INTO deleted_agents VALUES (?, ?, ?, ?)', id, sessionId, this.now(), data);
    this.db.run('DELETE FROM agents WHERE id = ?', id);
    entries.delete(id);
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

  #entriesToChange() {
    const entries = this.#entries();
    const before = new Map(entries);
    this.db.afterRollback(() => (this.#cache = before));
    return entries;
  }

  #entries() {
    return (this.#cache ??= new Map(
      this.db.records<Omit<Agent, 'inbox' | 'requests'>>('SELECT data FROM agents ORDER BY rowid').map((stored) => {
        const agent = { ...stored, inbox: this.messages.open(stored.id), requests: this.requests.open(stored.id) };
        return [agent.id, { agent, row: rowOf(agent) }];
      }),
    ));
  }
}
