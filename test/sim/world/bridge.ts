import { Channel } from '../../../bridge/channel.ts';
import { exchange, retryDelayMs } from '../../../bridge/transport.ts';
import { never } from './time.ts';

const REMOTE_POLL_MS = 10_000;

/** One loaded copy of the mod: the real channel, over the world's links. */
export class Bridge {
  lastSeq = 0;
  /** The last event that the daemon has stored, and the last that is in the file of unsent events. */
  storedSeq = 0;
  leftSeq = 0;
  #open = new Set();
  #isLoaded = true;

  constructor(claude, instance, onCommand) {
    const { world, host, launch } = claude;
    this.claude = claude;
    const sender = { runId: launch.runId, instance, ...(host.name && { pollMs: REMOTE_POLL_MS }) };
    this.channel = new Channel(sender, world.time.now);
    this.channel.writeUnsent = async (body) => {
      const files = host.launchFiles.get(launch.agentId);
      if (!this.#isLoaded || !files) return;
      files.unsent = body;
      this.leftSeq = JSON.parse(body).events.at(-1).seq;
    };
    this.transport = { sleep: (ms) => this.pause(ms), post: (...request) => this.#post(...request) };
    void this.channel.run(this.transport, onCommand);
  }

  /** Gives the event's number. */
  emit(event) {
    this.channel.emit(event);
    return ++this.lastSeq;
  }

  /** Asks until the daemon replies. Null if the run is over, or once `isWanted` is false. */
  async ask(route, request, isWanted = () => true) {
    for (let failures = 1; isWanted(); failures++) {
      const asked = await exchange(this.transport, this.channel.sender, route, request);
      if (asked.result === 'replied') return asked.reply;
      if (asked.result !== 'unreachable') break;
      await this.pause(retryDelayMs(failures));
    }
    return null;
  }

  /** It never ends if the mod is unloaded meanwhile, and lasts for as long as the process is frozen. */
  async pause(ms) {
    await this.claude.world.time.sleep(ms);
    await this.#awake();
  }

  unload() {
    this.#isLoaded = false;
    for (const request of this.#open) request.abort();
  }

  async #awake() {
    await this.claude.thawed;
    if (!this.#isLoaded) await never();
  }

  async #post(route, body, timeoutMs) {
    await this.#awake();
    const { world, host } = this.claude;
    const link = world.daemon?.links.get(host.name);
    if (!link || link.isLost) throw new Error('Connection refused');
    const request = new AbortController();
    this.#open.add(request);
    let cancel;
    const timedOut = new Promise(
      (_, reject) => (cancel = world.time.after(timeoutMs, () => reject(new Error('Timeout')))),
    );
    const noteStored = ({ status, text }) => {
      if (route === 'events' && status === 200)
        this.storedSeq = Math.max(this.storedSeq, JSON.parse(text).acknowledged);
    };
    try {
      return await Promise.race([link.post(route, body, request.signal, noteStored), timedOut]);
    } finally {
      cancel();
      request.abort();
      this.#open.delete(request);
      await this.#awake();
    }
  }
}
