import type { EngineInterface } from 'claude-code';
import { session } from './session.ts';
import type { Transport } from './transport.ts';

export function socketTransport($: EngineInterface): Transport {
  return {
    post: (route, body, timeoutMs) =>
      $.http.fetch(`http://localhost/${route}`, { method: 'POST', body, timeoutMs, socketPath: session.socketPath }),
    sleep: (ms) => $.clock.sleep(ms),
  };
}
