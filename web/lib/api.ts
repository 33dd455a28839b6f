import type { InputOf, OperationName, ResultOf } from '../../src/operations/catalog.ts';
import { pause, shell } from './shell.ts';
import { inPageWords } from './words.ts';

const RETRY_MS = 400;
const UNREACHABLE_MS = 15_000;

/** A sandboxed frame may lack `randomUUID`. */
export const newCallId = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** Throws an operation's failure. Every attempt has the same id, so a call takes effect only once. */
export async function call<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  { patienceMs = UNREACHABLE_MS } = {},
): Promise<ResultOf<Name>> {
  const callId = newCallId();
  for (let giveUpAt = Infinity; Date.now() < giveUpAt; await pause(RETRY_MS)) {
    const outcome = await shell.send(name, input, callId).catch(() => null);
    if (outcome?.success) return outcome as ResultOf<Name>;
    if (outcome) throw new Error(inPageWords(outcome.error));
    giveUpAt = Math.min(giveUpAt, Date.now() + patienceMs);
  }
  throw new Error('Muster does not answer, so this may not have happened. Run “muster dashboard” in a terminal.');
}
