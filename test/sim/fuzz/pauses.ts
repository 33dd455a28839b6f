const MAY_LIFT = /^(stop|resume|clear_agent_conversation|delete_agent|delete_session)$/;
const ALWAYS_LIFTS = /^(stop|clear_agent_conversation)$/;

/** What the person's Esc must and may still mean, by agent name. A call that overlaps an Esc leaves it open. */
export class Pauses {
  /** Those that nobody has lifted, or tried to. */
  #certain = new Map();
  /** The last of each agent, unless something that surely lifts it came later. */
  #possible = new Map();

  /** `calls` are those under way. */
  constructor(world, calls) {
    world.on('paused', (pause) => {
      const { name } = pause.claude.launch;
      this.#possible.set(name, pause);
      if (![...calls].some((call) => MAY_LIFT.test(call.act) && (call.name ?? name) === name))
        this.#certain.set(name, pause);
    });
    world.on('typed', ({ claude }) => this.#certain.delete(claude.launch.name));
    world.on('rebooted', () => this.#certain.clear());
  }

  called(call) {
    call.pauseBefore = this.#possible.get(call.name);
    if (!MAY_LIFT.test(call.act)) return;
    if (call.name) this.#certain.delete(call.name);
    else this.#certain.clear();
  }

  /** For a call that is known to be on record. */
  recorded({ act, name, pauseBefore }) {
    if (ALWAYS_LIFTS.test(act) && this.#possible.get(name) === pauseBefore) this.#possible.delete(name);
  }

  /** An Esc whose report died with its process is one that Muster could not know of. */
  mustHold(name) {
    const pause = this.#certain.get(name);
    return pause !== undefined && pause.seq <= pause.bridge.storedSeq;
  }

  mayHold(name) {
    return this.#possible.has(name);
  }
}
