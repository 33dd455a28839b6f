import { runOf, type Agent } from '../core/agent/agent.ts';
import { isListening } from '../core/agent/run.ts';
import { Groups } from '../core/groups.ts';
import type { Reporter } from '../ports/program-link.ts';

/** The programs that are waiting for a command. An open poll is proof of life, and its end a reason to look. */
export class OpenPolls {
  readonly #polls = new Groups<string | undefined, { instance: number }>();
  readonly #subscribers: ((host: string | null) => void)[] = [];

  onHangUp(subscriber: (host: string | null) => void): void {
    this.#subscribers.push(subscriber);
  }

  /** Returns the function to call when the poll ends. */
  add({ runId, instance }: Reporter, host: string | null): () => void {
    const poll = { instance };
    this.#polls.add(runId, poll);
    return () => {
      this.#polls.delete(runId, poll);
      for (const subscriber of this.#subscribers) subscriber(host);
    };
  }

  instancesFor(agent: Agent): number[] {
    return this.#polls.of(runOf(agent)?.id).map(({ instance }) => instance);
  }

  isListening(agent: Agent): boolean {
    return isListening(runOf(agent), this.instancesFor(agent));
  }
}
