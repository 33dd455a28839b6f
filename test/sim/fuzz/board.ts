const OUTAGE = /Overloaded|Usage limit|Connection error/;

/** The promises about tasks: each lands once, none is complete before it has, and an outage is not held against it. */
export class BoardWatch {
  /** As `{edit, claude}`. */
  edits = [];
  /** The tasks that a caller has changed, which may make any move. */
  changedByCaller = new Set();
  #before = new Map();
  #handedInAt = new Map();
  /** How many edits had been made when each task was first handed in. */
  #firstRound = new Map();

  constructor(world) {
    this.world = world;
    world.on('wrote', (written) => this.edits.push(written));
  }

  check(store) {
    for (const session of store.sessions.all()) {
      for (const task of store.tasks.all(session.id)) {
        const before = this.#before.get(task.id);
        this.#before.set(task.id, task);
        if (task.cutOffTurns > before?.cutOffTurns && OUTAGE.test(store.messages.lastEnded(task.holder, 0)?.error))
          throw new Error(`${task.id} was blamed for an outage`);
        if (before?.status === task.status) continue;
        this.world.note(`${task.id} is ${task.status}, with ${task.assignee}`);
        if (before?.status === 'COMPLETE' && !this.changedByCaller.has(task.id))
          throw new Error(`${task.id} was complete, and is ${task.status}`);
        if (task.status === 'REVIEW') this.#handedInAt.set(task.id, this.world.time.now());
        if (task.status === 'REVIEW' && !this.#firstRound.has(task.id))
          this.#firstRound.set(task.id, this.edits.length);
        if (task.status === 'NOT_STARTED' && before?.status === 'REVIEW') this.#checkNotLanded(session, before);
        if (task.status === 'COMPLETE') this.#checkLanded(session, task);
      }
    }
  }

  /** A task that goes back on the board is done again, so its work would land twice. */
  #checkNotLanded(session, { id }) {
    const { commits } = this.world.hosts.get(session.host).repository;
    const hasLanded = commits.some(({ message, at }) => message.startsWith(`${id}:`) && at >= this.#handedInAt.get(id));
    if (hasLanded && !this.changedByCaller.has(id)) throw new Error(`${id} has landed, and is to be done again`);
  }

  /** What its last holder wrote for it must be on the base, unless Muster has put that on a branch and said so. */
  #checkLanded(session, task) {
    const { landed, branches } = this.world.hosts.get(session.host).repository;
    const kept = [...branches.values()].flat();
    // A maintainer may merge a pull request while a later round is still being written.
    const own = this.edits
      .slice(0, session.remote ? this.#firstRound.get(task.id) : undefined)
      .filter(({ edit, claude }) => edit.content === task.id && claude.launch.name === task.assignee);
    const first = own.find(({ edit }) => !kept.includes(edit));
    if (first && !landed.includes(first.edit))
      throw new Error(`${task.id} is COMPLETE, and its work is not on the base`);
  }
}
