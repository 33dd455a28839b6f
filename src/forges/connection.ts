import { LRUCache } from 'lru-cache';
import { operationError } from '../core/errors.ts';
import type { Machine } from '../host/machine.ts';
import { exchange, type Fields, type Reply, type Route } from './exchange.ts';
import { RateLimit } from './rate-limit.ts';
import { checkAddress, replaceToken, type Server, type TimeLimits } from './server.ts';
import { Token } from './token.ts';

const CACHED_REPLIES = 2000;
/** In characters of JSON. */
const CACHED_SIZE = 8_000_000;

/** What all the repositories on one forge share: its token, its rate limit, and replies that may still be current. */
export class Connection {
  readonly #token: Token;
  readonly #rateLimit: RateLimit;
  readonly #replies = new LRUCache<string, Reply>({
    max: CACHED_REPLIES,
    maxSize: CACHED_SIZE,
    sizeCalculation: (reply) => JSON.stringify(reply).length,
  });

  constructor(
    machine: Machine,
    readonly server: Server,
    private readonly limits: TimeLimits,
  ) {
    this.#token = new Token(machine, server, limits.tokenMs);
    this.#rateLimit = new RateLimit(server.host);
  }

  /** Throws for whatever concerns the whole forge. Any other refusal is for the caller to read. */
  async send(route: Route, fields: Fields): Promise<Reply> {
    this.#rateLimit.throwIfReached();
    const token = await this.#token.get();
    let reply = await this.#sendWith(token, route, fields);
    if (reply.status === 401) {
      const fresh = await this.#token.get();
      if (fresh !== token) reply = await this.#sendWith(fresh, route, fields);
    }
    const { server } = this;
    if (reply.status >= 500) {
      throw operationError(
        `${server.host} is failing: it, or a proxy before it, answered ${reply.status}. Try again later, or ask whoever runs it.`,
      );
    }
    if (!isFromAnApi(reply)) {
      throw operationError(
        `${server.api_url} answered ${reply.status} with a web page or plain text, where an API gives JSON. ${checkAddress(server)}`,
      );
    }
    if (reply.status === 401) {
      throw operationError(
        `${server.host} rejected the token. It may have expired or been revoked. ${replaceToken(server)}`,
      );
    }
    return reply;
  }

  /** For when the token lacks a right. The user may be about to replace it. */
  doubtToken(): void {
    this.#token.forget();
  }

  async #sendWith(token: string, route: Route, fields: Fields): Promise<Reply> {
    this.#rateLimit.throwIfReached();
    const key = JSON.stringify([route, fields]);
    const cached = this.#replies.get(key);
    const errand = { route, fields, token, etag: cached?.headers.etag, timeoutMs: this.limits.requestMs };
    const reply = await exchange(this.server, errand);
    this.#rateLimit.note(reply);
    if (reply.status === 401) this.#token.forget(token);
    // GitHub does not count such an answer against the rate limit.
    if (reply.status === 304 && cached) return cached;
    if (reply.status === 200 && reply.headers.etag && route.startsWith('GET')) this.#replies.set(key, reply);
    return reply;
  }
}

const isFromAnApi = ({ data }: Reply): boolean =>
  data === '' || (typeof data === 'object' && !(data instanceof ArrayBuffer));
