import type { Agent } from '../core/agent/agent.ts';
import { agentNameOf, agentNumberOf, type AgentName } from '../core/names.ts';
import type { Database } from './database.ts';
import type { Notes } from './notes.ts';

/** The names that agents have had, so that an old name never reaches a new agent by itself. */
export class Names {
  readonly #held: AgentName[] = [];

  constructor(
    private readonly db: Database,
    private readonly notes: Notes,
  ) {}

  /** The one with the lowest number. */
  unused(): AgentName {
    return agentNameOf(
      this.db.number(
        `WITH taken AS (SELECT number FROM agent_numbers UNION SELECT value FROM json_each(?))
         SELECT min(number + 1) FROM (SELECT 0 AS number UNION SELECT number FROM taken)
         WHERE number + 1 NOT IN (SELECT number FROM taken)`,
        JSON.stringify(this.#held.map(agentNumberOf)),
      ),
    );
  }

  /** Keeps `unused` from giving this name until the returned function is called. */
  hold(name: AgentName): () => void {
    this.#held.push(name);
    return () => this.#held.splice(this.#held.indexOf(name), 1);
  }

  /** For an agent that has just been added. */
  use({ id, name }: Agent): void {
    this.db.run('INSERT OR IGNORE INTO agent_numbers VALUES (?)', agentNumberOf(name));
    if (this.db.number('SELECT changes()') > 0) this.notes.set(id, 'first_of_its_name', true);
  }

  /** For an agent that was never created after all. A name that an earlier agent had stays used. */
  release({ id, name }: Agent): void {
    if (this.notes.get(id, 'first_of_its_name'))
      this.db.run('DELETE FROM agent_numbers WHERE number = ?', agentNumberOf(name));
  }
}
