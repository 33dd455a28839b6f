import { GONE, POLL_MS, type Routes, type Sender } from './wire.ts';

export interface Transport {
  post(route: string, body: string, timeoutMs: number): Promise<{ status: number; text: string }>;
  sleep(ms: number): Promise<void>;
}

export type Exchange<Route extends keyof Routes> =
  | { result: 'replied'; reply: Routes[Route]['reply'] }
  /** `rejected`: the daemon will never take this body. `unreachable`: try again. */
  | { result: 'gone' | 'rejected' | 'unreachable' };

const EVENTS_TIMEOUT_MS = 20_000;
/** The person is waiting for this one. */
const QUESTION_TIMEOUT_MS = 5000;
const POLL_GRACE_MS = 15_000;

export async function exchange<Route extends keyof Routes>(
  transport: Transport,
  sender: Sender,
  route: Route,
  request: Routes[Route]['request'],
): Promise<Exchange<Route>> {
  try {
    const timeoutMs =
      route === 'events'
        ? EVENTS_TIMEOUT_MS
        : route === 'owner'
          ? QUESTION_TIMEOUT_MS
          : (sender.pollMs ?? POLL_MS) + POLL_GRACE_MS;
    const { status, text } = await transport.post(route, JSON.stringify({ ...sender, ...request }), timeoutMs);
    if (status === 200) return { result: 'replied', reply: JSON.parse(text) as Routes[Route]['reply'] };
    if (status === GONE) return { result: 'gone' };
    return { result: status === 400 || status === 413 ? 'rejected' : 'unreachable' };
  } catch {
    return { result: 'unreachable' };
  }
}

/** Quick while a daemon is being replaced, then slow enough to cost nothing while it stays down. */
export const retryDelayMs = (failures: number): number => Math.min(50 * failures, 250);
