import { runOf, type Agent } from '../core/agent/agent.ts';
import { isListening } from '../core/agent/run.ts';
import type { Reporter } from '../ports/program-link.ts';

/** The programs that are waiting for a command. An open poll is proof of life, and its end a reason to look. */
export class OpenPolls {
  readonly #polls = new Set<Reporter>();
  readonly #subscribers: ((host: string | null) => void)[] = [];

  onHangUp(subscriber: (host: string | null) => void): void {
    this.#subscribers.push(subscriber);
  }

  /** Returns the function to call when the poll ends. */
  add({ runId, instance }: Reporter, host: string | null): () => void {
    const poll = { runId, instance };
    this.#polls.add(poll);
    return () => {
      this.#polls.delete(poll);
      for (const subscriber of this.#subscribers) subscriber(host);
    };
  }

  instancesFor(agent: Agent): number[] {
    const runId = runOf(agent)?.id;
    return [...this.#polls].flatMap((poll) => (poll.runId === runId ? poll.instance : []));
  }

  isListening(agent: Agent): boolean {
    return isListening(runOf(agent), this.instancesFor(agent));
  }
}
