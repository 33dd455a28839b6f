import type { Remembered } from '../core/agent/options.ts';
import type { AgentId } from '../core/names.ts';
import type { Database } from './database.ts';

interface NoteTypes {
  prompt_suffix: string;
  hand_over: string;
  /** It is checked when it is read. */
  preserved_state: unknown;
  remembered: Remembered;
  first_of_its_name: true;
}

/** What is needed only at an agent's launch or deletion, kept apart from the record that every event rewrites. */
export class Notes {
  constructor(private readonly db: Database) {}

  get<Kind extends keyof NoteTypes>(id: AgentId, kind: Kind): NoteTypes[Kind] | undefined {
    return this.db.record('SELECT data FROM agent_notes WHERE agent_id = ? AND kind = ?', id, kind);
  }

  /** Null removes the note. */
  set<Kind extends keyof NoteTypes>(id: AgentId, kind: Kind, value: NoteTypes[Kind] | null): void {
    if (value === null) this.db.run('DELETE FROM agent_notes WHERE agent_id = ? AND kind = ?', id, kind);
    else this.db.run('INSERT OR REPLACE INTO agent_notes VALUES (?, ?, ?)', id, kind, JSON.stringify(value));
  }
}
