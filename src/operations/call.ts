import type { Deadline } from '../ports/deadline.ts';

export type Caller = 'mcp' | 'cli' | 'dashboard' | 'chat_view';

/** Its client gives up on a call that lasts too long. */
export const isOverMcp = (caller: Caller): boolean => caller === 'mcp' || caller === 'chat_view';

/** One call of an operation. */
export interface Call {
  caller: Caller;
  /** It came from `muster mcp --brief`. */
  isBrief: boolean;
  /** When the client first made it. */
  startedAt: number;
  deadline: Deadline;
  progress(this: void, percent: number, message: string): void;
  /** Adds to the call's audit entry. */
  audit(metadata: Record<string, unknown>): void;
  /** What `once` returned for this call, perhaps under a daemon that has since died. */
  effect(): string | undefined;
  /** Makes the call's change in a transaction, unless it has been made already. Returns what was changed. */
  once<Id extends string>(change: () => Id): Id;
}
