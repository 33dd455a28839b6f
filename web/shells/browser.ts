import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { Outcome } from '../../src/core/outcome.ts';
import { pause, type Connection, type Shell } from '../lib/shell.ts';

const RETRY_MS = 400;
const HIDDEN_MS = 3000;

/** Moves the token out of the address bar, where it could be copied or seen by accident. */
export function takeToken(): boolean {
  const token = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!token) return false;
  sessionStorage.setItem('token', token);
  history.replaceState(null, '', '/');
  return true;
}

const authorization = () => ({ Authorization: `Bearer ${sessionStorage.getItem('token') ?? ''}` });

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
function follow<Value>(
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
      await (document.hidden ? visibilityChange(HIDDEN_MS) : pause(RETRY_MS));
    }
  })();
  return () => leaving.abort();
}

export const browserShell: Shell = {
  isChat: false,
  async send(name, input, callId) {
    const headers = { ...authorization(), 'Content-Type': 'application/json', 'Muster-Call-Id': callId };
    const response = await fetch(`/api/${name}`, { method: 'POST', headers, body: JSON.stringify(input) });
    return (await response.json()) as Outcome;
  },
  followTeam: (onUpdate, onLoss) => follow('events', onUpdate, onLoss),
  followScreen: (name, onScreen) =>
    follow<{ screen: string | null }>(`terminal/${name}`, ({ screen }) => onScreen(screen)),
  go: (target) => void (location.hash = target),
  onUpgrade: () => location.reload(),
};
