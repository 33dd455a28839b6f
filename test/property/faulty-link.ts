import { programLink } from '../../src/engine/program-link.ts';
import { answerBridge } from '../../src/programs/claude/bridge-routes.ts';
import { recordsOn } from '../support/records.ts';

/** The daemon's side of the protocol, behind a link on which nothing moves until a test says so. */
export class FaultyLink {
  records;
  #store;
  #life = new AbortController();
  #inTransit = [];
  #pastRequests = [];
  #pastReplies = [];
  #defects = [];

  constructor(store) {
    this.#store = store;
    this.records = recordsOn(store);
  }

  /** The transport of one copy of the mod. Once `isLoaded` is false it sends and hears nothing. */
  transport(isLoaded) {
    return {
      sleep: async () => {},
      post: (route, body) =>
        new Promise((resolve, reject) => {
          if (!isLoaded()) return;
          const hear = (reply) => isLoaded() && resolve(reply);
          const request = { route, body, from: isLoaded, hear, fail: () => reject(new Error('Connection lost')) };
          this.#pastRequests.push(request);
          this.#inTransit.push({ request });
        }),
    };
  }

  get isQuiet() {
    return this.#inTransit.length === 0;
  }

  /** Lets both sides react to what has just happened. */
  async settle() {
    await new Promise((resolve) => setImmediate(resolve));
    if (this.#defects.length > 0) throw this.#defects[0];
  }

  deliver(pick) {
    const packet = this.#take(pick);
    if (packet?.reply) packet.request.hear(packet.reply);
    else if (packet) this.#serve(packet.request, (reply) => this.#inTransit.push({ ...packet, reply }));
  }

  dropRequest(pick) {
    this.#take(pick, ({ reply }) => !reply)?.request.fail();
  }

  /** The daemon does the work, and the bridge never learns of it. */
  dropReply(pick) {
    const packet = this.#take(pick);
    if (packet && !packet.reply) this.#serve(packet.request);
    packet?.request.fail();
  }

  repeatRequest(pick) {
    const packet = this.#take(pick, ({ reply }) => !reply);
    if (packet) this.#inTransit.push(packet, packet);
  }

  staleRequest(pick) {
    const request = this.#pastRequests[pick % this.#pastRequests.length];
    if (request) this.#serve(request);
  }

  /** A request gets the reply to an earlier one of its kind. */
  staleReply(pick) {
    const packet = this.#take(pick);
    if (!packet) return;
    const { route, from } = packet.request;
    const earlier = this.#pastReplies.findLast(({ request }) => request.route === route && request.from === from);
    if (earlier) packet.request.hear(earlier.reply);
    else packet.request.fail();
  }

  restartDaemon() {
    this.close();
    this.#life = new AbortController();
    this.records = recordsOn(this.#store);
  }

  close() {
    this.#life.abort();
  }

  #take(pick, wanted = () => true) {
    const candidates = this.#inTransit.filter(wanted);
    const packet = candidates[pick % candidates.length];
    if (packet) this.#inTransit.splice(this.#inTransit.indexOf(packet), 1);
    return packet;
  }

  #serve(request, send = null) {
    const { signal } = this.#life;
    // Each request has a signal of its own, as each connection does.
    answerBridge(
      programLink(this.records, null, () => Promise.reject(new Error('No tool is used here'))),
      request.route,
      request.body,
      AbortSignal.any([signal]),
    ).then(
      (reply) => {
        if (signal.aborted) return send && request.fail();
        if (reply.status === 200) this.#pastReplies.push({ request, reply });
        return send?.(reply);
      },
      (defect) => this.#defects.push(defect),
    );
  }
}
