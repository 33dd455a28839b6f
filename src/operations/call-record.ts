import type { Records } from '../engine/context.ts';
import { unlessDiskFull } from '../engine/transitions.ts';
import type { AuditEntry } from '../store/audit.ts';

/** Lets a call take effect once and be audited once, however often a client or an agent sends it again. */
export class CallRecord {
  constructor(
    private readonly records: Records,
    /** The same for every attempt at one call. */
    private readonly id: string,
    private readonly operation: string,
    readonly metadata: Record<string, unknown>,
  ) {}

  /** Its sender has come back, so housekeeping must not audit it as abandoned. */
  renew(): void {
    const { store, clock } = this.records;
    const earlier = store.calls.get(this.id);
    // On a full disk the call must still be answered: it has taken effect, and a failure would invite a repeat.
    if (earlier) unlessDiskFull(() => store.calls.save({ ...earlier, time: clock.now() }));
  }

  effect(): string | undefined {
    return this.records.store.calls.get(this.id)?.effect;
  }

  once<Id extends string>(change: () => Id): Id {
    const { id, operation, metadata, records } = this;
    const { store, clock } = records;
    return (
      (this.effect() as Id | undefined) ??
      store.transaction(() => {
        const effect = change();
        store.calls.save({ id, time: clock.now(), operation, effect, metadata, audited: false });
        return effect;
      })
    );
  }

  /** A failure to audit is logged and no more: reporting a change that was made as failed would invite a repeat. */
  audit(entryFor: (effect: string | undefined) => Omit<AuditEntry, 'time' | 'operation'>): void {
    const { store, log } = this.records;
    try {
      store.transaction(() => {
        const record = store.calls.get(this.id);
        if (record?.audited) return;
        if (record) store.calls.save({ ...record, audited: true });
        store.audit.add({ operation: this.operation, ...entryFor(record?.effect) });
      });
    } catch (error) {
      log(`${this.operation} could not be audited`, error);
    }
  }
}
