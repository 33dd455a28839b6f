import { exchange, retryDelayMs, type Transport } from './transport.ts';
import type { BridgeEvent, Command, NumberedEvent, Sender } from './wire.ts';

/** Far more than the daemon ever has outstanding, which is one message and a control or two. */
const REMEMBERED_COMMANDS = 32;
const BATCH_CHARACTERS = 1_000_000;

/** Carries events to the daemon and commands from it, each once and in order, over a link that may fail. */
export class Channel {
  #outbox: NumberedEvent[] = [];
  #lastSeq = 0;
  #known: string[] = [];
  #open = true;
  #holds = 0;
  #reachable = true;
  #wake = () => {};
  #flushed: (() => void)[] = [];
  #leftSeq = 0;
  #leaving = Promise.resolve();
  /** Puts the body of an `events` request where the daemon looks if this process ends or hangs. */
  writeUnsent = (_body: string): Promise<void> => Promise.resolve();

  constructor(
    readonly sender: Sender,
    private readonly now = () => Date.now(),
  ) {}

  emit(event: BridgeEvent): void {
    if (!this.#open) return;
    if (event.type === 'live') this.#dropOutdatedState();
    this.#outbox.push({ ...event, seq: ++this.#lastSeq, at: this.now() });
    this.#wake();
  }

  /** Keeps events back until the returned function is called, so that the daemon gets them together. */
  hold(): () => void {
    this.#holds += 1;
    return () => {
      this.#holds -= 1;
      this.#wake();
    };
  }

  /** True once the outbox is empty, or false at the next failure to empty it. */
  async flush(): Promise<boolean> {
    if (this.#open && this.#outbox.length > 0) await new Promise<void>((resolve) => this.#flushed.push(resolve));
    return this.#reachable;
  }

  /** Lets the events that the daemon has not acknowledged outlast this process. */
  leaveUnsent(): Promise<void> {
    if (this.#outbox.length > 0 && this.#lastSeq > this.#leftSeq) {
      this.#leftSeq = this.#lastSeq;
      const body = JSON.stringify({ ...this.sender, events: this.#outbox });
      // A write that fails, as one over 4 MiB does, must not stop the sending.
      this.#leaving = this.#leaving.then(() => this.writeUnsent(body)).catch(() => {});
    }
    return this.#leaving;
  }

  /** Runs until the daemon says that this bridge is no longer wanted. */
  async run(transport: Transport, onCommand: (command: Command) => void): Promise<void> {
    await Promise.all([this.#sendEvents(transport), this.#receiveCommands(transport, onCommand)]);
  }

  async #sendEvents(transport: Transport): Promise<void> {
    let failures = 0;
    let oneByOneThrough = 0;
    while (this.#open) {
      if (this.#outbox.length === 0 || this.#holds > 0) {
        if (this.#outbox.length === 0) this.#reportFlushed();
        await new Promise<void>((resolve) => (this.#wake = resolve));
        continue;
      }
      const oneByOne = this.#outbox.some(({ seq }) => seq <= oneByOneThrough);
      const events = oneByOne ? this.#outbox.slice(0, 1) : this.#nextBatch();
      const sent = await exchange(transport, this.sender, 'events', { events });
      this.#reachable = sent.result !== 'unreachable';
      if (sent.result === 'replied') {
        failures = 0;
        this.#outbox = this.#outbox.filter(({ seq }) => seq > sent.reply.acknowledged);
      } else if (sent.result === 'rejected') {
        // Find the event that can never be taken and give it up, or it would hold back all the rest.
        oneByOneThrough = events.length > 1 ? (events.at(-1)?.seq ?? 0) : 0;
        if (events.length === 1) this.#outbox = this.#outbox.filter((event) => event !== events[0]);
      } else if (sent.result === 'gone') {
        this.#close();
      } else {
        void this.leaveUnsent();
        this.#reportFlushed();
        await transport.sleep(retryDelayMs(++failures));
      }
    }
  }

  async #receiveCommands(transport: Transport, onCommand: (command: Command) => void): Promise<void> {
    let failures = 0;
    while (this.#open) {
      const polled = await exchange(transport, this.sender, 'commands', { known: this.#known });
      if (polled.result === 'replied') {
        failures = 0;
        for (const command of polled.reply.commands) {
          if (this.#known.includes(command.id)) continue;
          this.#known = [...this.#known, command.id].slice(-REMEMBERED_COMMANDS);
          onCommand(command);
        }
      } else if (polled.result === 'gone') {
        this.#close();
      } else {
        await transport.sleep(retryDelayMs(++failures));
        // Events go first, so that a new daemon can take an open poll to mean that it has heard everything.
        while (this.#outbox.length > 0) await this.flush();
      }
    }
  }

  /** Keeps the outbox short while the daemon is away. It still needs the state in which each turn began and ended. */
  #dropOutdatedState(): void {
    const lastEdge = this.#outbox.findLastIndex(({ type }) => type === 'taken' || type === 'turn_ended');
    this.#outbox = this.#outbox.filter(({ type }, index) => type !== 'live' || index < lastEdge);
  }

  #nextBatch(): NumberedEvent[] {
    let size = 0;
    const overflow = this.#outbox.findIndex((event) => (size += JSON.stringify(event).length) > BATCH_CHARACTERS);
    return this.#outbox.slice(0, overflow < 0 ? undefined : Math.max(overflow, 1));
  }

  #reportFlushed(): void {
    for (const resolve of this.#flushed.splice(0)) resolve();
  }

  #close(): void {
    this.#open = false;
    this.#outbox = [];
    this.#reportFlushed();
    this.#wake();
  }
}
