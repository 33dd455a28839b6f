import type { Agent } from '../core/agent/agent.ts';
import { agentNameOf, agentNumberOf, type AgentId, type AgentName, type SessionId } from '../core/names.ts';
import type { Remains } from '../core/worktree.ts';
import type { Database } from './database.ts';

/** Long texts that are needed only at a launch, kept apart from the record that every event rewrites. */
type NoteKind = 'prompt_suffix' | 'preserved_state' | 'hand_over' | 'remembered' | 'first_of_its_name';

export class Agents {
  readonly #heldNames: AgentName[] = [];

  constructor(private readonly db: Database) {}

  all(): Agent[] {
    return this.db.records('SELECT data FROM agents ORDER BY rowid');
  }

  inSession(sessionId: SessionId): Agent[] {
    return this.db.records('SELECT data FROM agents WHERE session_id = ? ORDER BY rowid', sessionId);
  }

  get(id: AgentId): Agent | undefined {
    return this.db.record('SELECT data FROM agents WHERE id = ?', id);
  }

  named(name: AgentName): Agent | undefined {
    return this.db.record('SELECT data FROM agents WHERE name = ?', name);
  }

  withRun(runId: string): Agent | undefined {
    return this.db.record('SELECT data FROM agents WHERE run_id = ?', runId);
  }

  /** The lowest number that no agent has ever had, so that an old name never reaches a new agent. */
  unusedName(): AgentName {
    return agentNameOf(
      this.db.number(
        `WITH taken AS (SELECT number FROM agent_numbers UNION SELECT value FROM json_each(?))
         SELECT min(number + 1) FROM (SELECT 0 AS number UNION SELECT number FROM taken)
         WHERE number + 1 NOT IN (SELECT number FROM taken)`,
        JSON.stringify(this.#heldNames.map(agentNumberOf)),
      ),
    );
  }

  /** Keeps `unusedName` from giving this name until the work has ended and its caller has had the result. */
  async holdName<Result>(name: AgentName, work: () => Promise<Result>): Promise<Result> {
    this.#heldNames.push(name);
    try {
      return await work();
    } finally {
      setImmediate(() => this.#heldNames.splice(this.#heldNames.indexOf(name), 1));
    }
  }

  /** For an agent that was never created after all. A name that an earlier agent had stays used. */
  releaseName({ id, name }: Agent): void {
    if (this.note(id, 'first_of_its_name'))
      this.db.run('DELETE FROM agent_numbers WHERE number = ?', agentNumberOf(name));
  }

  add(agent: Agent): void {
    this.db.run('INSERT OR IGNORE INTO agent_numbers VALUES (?)', agentNumberOf(agent.name));
    const isFirst = this.db.number('SELECT changes()') > 0;
    this.db.run(
      'INSERT INTO agents VALUES (?, ?, ?, NULL, ?)',
      agent.id,
      agent.name,
      agent.sessionId,
      JSON.stringify(agent),
    );
    if (isFirst) this.setNote(agent.id, 'first_of_its_name', true);
  }

  save(agent: Agent): void {
    this.db.run(
      'UPDATE agents SET run_id = ?, data = ? WHERE id = ?',
      agent.run?.id ?? null,
      JSON.stringify(agent),
      agent.id,
    );
  }

  /** What is left of it stays on record for a while, for a call that lost its daemon and asks again. */
  remove({ id, name, sessionId }: Agent, remains: Remains): void {
    this.db.run(
      'INSERT INTO deleted_agents VALUES (?, ?, ?, ?)',
      id,
      sessionId,
      Date.now(),
      JSON.stringify({ name, ...remains }),
    );
    this.db.run('DELETE FROM agents WHERE id = ?', id);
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

  note(id: AgentId, kind: NoteKind): unknown {
    return this.db.record('SELECT data FROM agent_notes WHERE agent_id = ? AND kind = ?', id, kind);
  }

  /** Null removes the note. */
  setNote(id: AgentId, kind: NoteKind, value: unknown): void {
    if (value === null) this.db.run('DELETE FROM agent_notes WHERE agent_id = ? AND kind = ?', id, kind);
    else this.db.run('INSERT OR REPLACE INTO agent_notes VALUES (?, ?, ?)', id, kind, JSON.stringify(value));
  }
}
