import { toolDetail, type LiveState } from './wire.ts';

interface ToolCall {
  id: string;
  name: string;
  input: unknown;
  bySubagent: boolean;
  since: number;
  /** The request that holds this call up. */
  requestId?: string;
}

/** The tool calls that are under way, from their permission check to their result. */
export class ToolCalls {
  #calls: ToolCall[] = [];

  checked(id: string, name: string, input: unknown, bySubagent: boolean): void {
    this.ended(id);
    this.#calls.push({ id, name, input, bySubagent, since: Date.now() });
  }

  /** A permission request does not say which call it is about, so its tool and input have to. */
  asked(requestId: string, name: string, input: unknown): void {
    const candidates = this.#calls.filter((call) => call.name === name && !call.requestId);
    const wanted = JSON.stringify(input);
    const call = candidates.findLast((candidate) => JSON.stringify(candidate.input) === wanted) ?? candidates.at(-1);
    if (call) call.requestId = requestId;
  }

  /** Returns the request that the call had made, if any. */
  running(id: string): string | undefined {
    const call = this.#calls.find((candidate) => candidate.id === id);
    if (call?.requestId) call.since = Date.now();
    return call?.requestId;
  }

  /** Returns the request that the call had made, if any. */
  ended(id: string): string | undefined {
    const call = this.#calls.find((candidate) => candidate.id === id);
    this.#calls = this.#calls.filter((candidate) => candidate !== call);
    return call?.requestId;
  }

  turnEnded(): void {
    this.#calls = this.#calls.filter((call) => call.bySubagent);
  }

  get current(): LiveState['tool'] {
    const call = this.#calls.findLast((candidate) => !candidate.bySubagent);
    if (!call) return null;
    return { name: call.name, detail: toolDetail(call.input), since: call.since };
  }
}
