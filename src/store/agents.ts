import type { Agent } from '../domain/agent.ts';
import { agentNameOf, agentNumberOf, type AgentId, type AgentName, type SessionId } from '../domain/names.ts';
import type { Remains } from '../domain/worktree.ts';
import type { Database } from './database.ts';

/** Long texts that are needed only at a launch, kept apart from the record that every event rewrites. */
type NoteKind = 'prompt_suffix' | 'preserved_state' | 'hand_over' | 'remembered';

export class Agents {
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
        `SELECT min(number + 1) FROM (SELECT 0 AS number UNION SELECT number FROM agent_numbers)
         WHERE number + 1 NOT IN (SELECT number FROM agent_numbers)`,
      ),
    );
  }

  reserve(name: AgentName): void {
    this.db.run('INSERT OR IGNORE INTO agent_numbers VALUES (?)', agentNumberOf(name));
  }

  add(agent: Agent): void {
    this.reserve(agent.name);
    this.db.run(
      'INSERT INTO agents VALUES (?, ?, ?, NULL, ?)',
      agent.id,
      agent.name,
      agent.sessionId,
      JSON.stringify(agent),
    );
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
