import { createHash } from 'node:crypto';
import type { Counters } from './counters.ts';
import type { Database } from './database.ts';

export interface AuditEntry {
  time: string;
  operation: string;
  resource_id: string | null;
  success: boolean;
  metadata: Record<string, unknown>;
}

interface Link {
  previous: string;
  hash: string;
  data: string;
}

const hashOf = (seq: number, previous: string, data: string): string =>
  createHash('sha256').update(`${seq}\n${previous}\n${data}`).digest('hex');

/** Each entry's hash covers the one before, so an entry that is changed or removed breaks the chain. */
export class Audit {
  constructor(
    private readonly db: Database,
    private readonly counters: Counters,
    private readonly now: () => number,
  ) {}

  add(entry: Omit<AuditEntry, 'time'>): void {
    this.db.transaction(() => {
      const seq = this.counters.next('audit_last');
      const previous = this.#link(seq - 1)?.hash ?? '';
      const data = JSON.stringify({ time: new Date(this.now()).toISOString(), ...entry });
      this.db.run('INSERT INTO audit VALUES (?, ?, ?, ?)', seq, previous, hashOf(seq, previous, data), data);
    });
  }

  /** Oldest first. */
  last(limit: number): AuditEntry[] {
    return this.db.records<AuditEntry>('SELECT data FROM audit ORDER BY seq DESC LIMIT ?', limit).toReversed();
  }

  verify(): { entries: number; brokenAt: number | null } {
    const first = Math.max(this.counters.get('audit_first'), 1);
    const last = this.counters.get('audit_last');
    const entries = last - first + 1;
    let previous = first === 1 ? '' : this.#link(first)?.previous;
    for (let seq = first; seq <= last; seq++) {
      const link = this.#link(seq);
      if (!link || link.previous !== previous || link.hash !== hashOf(seq, link.previous, link.data)) {
        return { entries, brokenAt: seq };
      }
      previous = link.hash;
    }
    return { entries, brokenAt: this.#link(last + 1) ? last + 1 : null };
  }

  #link(seq: number): Link | undefined {
    return this.db.row('SELECT previous, hash, data FROM audit WHERE seq = ?', seq);
  }
}
