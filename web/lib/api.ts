import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { Outcome } from '../../src/core/outcome.ts';
import type { InputOf, OperationName, ResultOf } from '../../src/operations/catalog.ts';

const RETRY_MS = 400;
const HIDDEN_MS = 3000;
const UNREACHABLE_MS = 15_000;

export type Connection = 'connecting' | 'live' | 'reconnecting' | 'refused';

/** Moves the token out of the address bar, where it could be copied or seen by accident. */
export function takeToken(): boolean {
  const token = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!token) return false;
  sessionStorage.setItem('token', token);
  history.replaceState(null, '', '/');
  return true;
}

const authorization = () => ({ Authorization: `Bearer ${sessionStorage.getItem('token') ?? ''}` });
const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

/** Throws an operation's failure. Every attempt has the same id, so a call takes effect only once. */
export async function call<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  const headers = { ...authorization(), 'Content-Type': 'application/json', 'Muster-Call-Id': crypto.randomUUID() };
  for (let giveUpAt = Infinity; Date.now() < giveUpAt; await pause()) {
    const outcome = await fetch(`/api/${name}`, { method: 'POST', headers, body: JSON.stringify(input) })
      .then((response) => response.json() as Promise<Outcome>)
      .catch(() => null);
    if (outcome?.success) return outcome as ResultOf<Name>;
    if (outcome) throw new Error(outcome.error);
    giveUpAt = Math.min(giveUpAt, Date.now() + UNREACHABLE_MS);
  }
  throw new Error('Muster does not answer, so this may not have happened. Run “muster dashboard” in a terminal.');
}

const readEvents = (body: ReadableStream<BufferSource>, onData: (json: string) => void): Promise<void> =>
  body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .pipeTo(new WritableStream({ write: ({ data }) => onData(data) }));

/** Resolves when the tab is shown or hidden, or after `ms`. */
const visibilityChange = (ms: number) =>
  new Promise((resolve) => {
    setTimeout(resolve, ms);
    document.addEventListener('visibilitychange', resolve, { once: true, signal: AbortSignal.timeout(ms) });
  });

/**
 * Follows a feed, across daemons, until the returned function is called. EventSource cannot send a header.
 * A browser has six connections for all its tabs, so a hidden tab only looks in now and then.
 */
export function follow<Value>(
  feed: string,
  onValue: (value: Value) => void,
  onLoss: (connection: Connection) => void = () => {},
): () => void {
  const leaving = new AbortController();
  void (async () => {
    while (!leaving.signal.aborted) {
      const attempt = new AbortController();
      const signal = AbortSignal.any([leaving.signal, attempt.signal]);
      const letGoIfHidden = () => (document.hidden ? attempt.abort() : undefined);
      document.addEventListener('visibilitychange', letGoIfHidden, { signal });
      const response = await fetch(`/api/${feed}`, { headers: authorization(), signal }).catch(() => null);
      if (response?.status === 401) return onLoss('refused');
      const onData = (json: string) => {
        onValue(JSON.parse(json) as Value);
        letGoIfHidden();
      };
      if (response?.body) await readEvents(response.body, onData).catch(() => {});
      const isLost = !signal.aborted;
      attempt.abort();
      if (isLost) onLoss('reconnecting');
      await (document.hidden ? visibilityChange(HIDDEN_MS) : pause());
    }
  })();
  return () => leaving.abort();
}
