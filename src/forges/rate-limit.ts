import { RateLimited } from '../core/passing-errors.ts';
import { briefDuration } from '../core/text.ts';
import { complaintIn, type Reply } from './exchange.ts';

const SHORTEST_WAIT_MS = 1000;
const FIRST_GUESS_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;

/** Keeps requests from a forge that has asked for a pause. GitHub bans clients that go on. */
export class RateLimit {
  #until = 0;
  #why = '';
  #guessMs = FIRST_GUESS_MS;

  constructor(private readonly host: string) {}

  throwIfReached(): void {
    const left = this.#until - Date.now();
    if (left <= 0) return;
    throw new RateLimited(
      `${this.host} ${this.#why}. Muster sends it nothing until ${new Date(this.#until).toISOString()} ` +
        `(in ${briefDuration(left + 999)}). Wait, or give Muster the token of an account that nothing else uses.`,
      this.#until,
    );
  }

  /** Throws if the reply is a refusal because of a limit. */
  note(reply: Reply): void {
    const { status, headers } = reply;
    const isUsedUp = headers['x-ratelimit-remaining'] === '0';
    const asked = askedWait(reply, isUsedUp);
    const isRefused =
      status === 429 || (status === 403 && (asked !== null || /rate limit|abuse detection/i.test(complaintIn(reply))));
    if (!isRefused) this.#guessMs = FIRST_GUESS_MS;
    if (!isRefused && !(isUsedUp && asked !== null)) return;
    const wait = Math.min(Math.max(asked ?? this.#guessMs, SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
    if (asked === null && Date.now() >= this.#until) this.#guessMs *= 2;
    this.#until = Math.max(this.#until, Date.now() + wait);
    this.#why = isUsedUp
      ? "says that the token's rate limit is used up"
      : 'has had too many requests in a short time (a secondary rate limit)';
    if (isRefused) this.throwIfReached();
  }
}

function askedWait({ headers }: Reply, isUsedUp: boolean): number | null {
  // The forge's times are by its own clock, which may differ from ours.
  const now = Date.parse(headers.date ?? '') || Date.now();
  const retryAfter = headers['retry-after'] ?? '';
  const waits = [
    /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now,
    isUsedUp ? Number(headers['x-ratelimit-reset']) * 1000 - now : NaN,
  ].filter(Number.isFinite);
  return waits.length > 0 ? Math.max(...waits) : null;
}
