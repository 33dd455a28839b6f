import type { Agent } from '../domain/agent.ts';
import { agentNameOf, agentNumberOf, type AgentId, type AgentName, type SessionId } from '../domain/names.ts';
import type { Database } from './database.ts';

/** Long texts that are needed only at a launch, kept apart from the record that every event rewrites. */
type NoteKind = 'prompt_suffix' | 'preserved_state' | 'hand_over';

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

  add(agent: Agent): void {
    this.db.run('INSERT OR IGNORE INTO agent_numbers VALUES (?)', agentNumberOf(agent.name));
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

  remove(id: AgentId): void {
    this.db.run('DELETE FROM agents WHERE id = ?', id);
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
