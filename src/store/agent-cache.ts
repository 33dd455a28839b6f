import { runOf, type Agent } from '../core/agent/agent.ts';
import { Groups } from '../core/groups.ts';
import type { AgentId } from '../core/names.ts';

export interface Entry {
  agent: Agent;
  row: string;
}

/** What each index files an agent under. With undefined, it leaves the agent out. */
const KEYS = {
  name: ({ name }) => name,
  session: ({ sessionId }) => sessionId,
  host: ({ host }) => host,
  run: (agent) => runOf(agent)?.id,
  conversation: ({ conversation }) => conversation?.id ?? undefined,
  reviewing: ({ takeReviews, sessionId }) => (takeReviews ? sessionId : undefined),
  retrying: ({ warnings, sessionId }) => (warnings.retry ? sessionId : undefined),
  overBudget: ({ isSessionOverBudget, sessionId }) => (isSessionOverBudget ? sessionId : undefined),
} satisfies Record<string, (agent: Agent) => string | null | undefined>;

type Index = keyof typeof KEYS;

/** The agents in memory, indexed so that no event has to go through them all. */
export class AgentCache {
  readonly entries = new Map<AgentId, Entry>();
  readonly #indexes = new Map(
    Object.entries(KEYS).map(([name, keyOf]) => [name, { keyOf, ids: new Groups<string | null, AgentId>() }]),
  );

  find(index: Index, key: string | null): Agent[] {
    const ids = this.#indexes.get(index)?.ids.of(key) ?? [];
    return ids.map((id) => this.entries.get(id)?.agent).filter((agent) => agent !== undefined);
  }

  /** Without an entry, it removes the agent. */
  put(id: AgentId, entry: Entry | undefined): void {
    const before = this.entries.get(id);
    for (const { keyOf, ids } of this.#indexes.values()) {
      const [from, to] = [before && keyOf(before.agent), entry && keyOf(entry.agent)];
      if (from === to) continue;
      if (from !== undefined) ids.delete(from, id);
      if (to !== undefined) ids.add(to, id);
    }
    if (entry) this.entries.set(id, entry);
    else this.entries.delete(id);
  }
}
