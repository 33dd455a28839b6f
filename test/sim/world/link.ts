import { Unreachable } from '../../../src/core/passing-errors.ts';
import { never } from './time.ts';

/** How long ssh takes to notice that a link has frozen. */
const KEEPALIVE_MS = 9000;

/** One daemon's way to one host. Whatever crosses it takes time, and fails once the link or the daemon is gone. */
export class Link {
  isLost = false;
  lost;
  #announceLoss;
  #thawed = null;
  #thaw = () => {};
  #connections = new Set();

  constructor(world, daemon, host) {
    Object.assign(this, { world, daemon, host });
    this.lost = new Promise((resolve) => (this.#announceLoss = resolve));
  }

  get #error() {
    return new Unreachable(this.host.name, 'the connection ended.');
  }

  cut() {
    if (this.isLost) return;
    this.isLost = true;
    this.#thaw();
    for (const connection of this.#connections) connection.abort();
    if (this.daemon.isAlive) this.#announceLoss(this.#error);
  }

  get isFrozen() {
    return this.#thawed !== null && !this.isLost;
  }

  /** Nothing crosses, and neither side knows it yet. */
  freeze() {
    if (this.isLost) return;
    this.#thawed ??= new Promise((resolve) => (this.#thaw = resolve));
    this.world.time.after(KEEPALIVE_MS, () => this.cut());
  }

  /** The daemon has the host do something. It may be done and the answer lost. */
  async run(effect) {
    await this.#crossForDaemon();
    const result = await effect();
    await this.#crossForDaemon();
    return result;
  }

  /** A request of a program to the daemon. The signal is aborted if the program ends or gives up. */
  async post(route, body, signal, onServed) {
    const { random, faults } = this.world;
    await this.#cross();
    if (this.isLost || signal.aborted || random.chance(faults.loss)) throw new Error('The request was lost');
    const connection = new AbortController();
    this.#connections.add(connection);
    // Over a frozen link the daemon does not hear that the other side has hung up.
    const hangUp = () => this.#thawed ?? connection.abort();
    signal.addEventListener('abort', hangUp);
    const closed = new Promise((resolve) => connection.signal.addEventListener('abort', () => resolve(null)));
    const serve = () => this.daemon.serveProgram(this.host.name, route, body, connection.signal);
    if (route !== 'commands' && random.chance(faults.repeats))
      this.world.time.after(random.delay(5000), () => this.isLost || void serve());
    const served = serve().then((reply) => (onServed(reply), reply));
    const reply = await Promise.race([served, closed]);
    this.#connections.delete(connection);
    signal.removeEventListener('abort', hangUp);
    await this.#cross();
    if (!reply || this.isLost || random.chance(faults.loss)) throw new Error('The reply was lost');
    return reply;
  }

  async #cross() {
    const { time, random, faults } = this.world;
    await time.sleep(1 + random.delay(faults.latencyMs));
    await Promise.resolve(this.#thawed);
  }

  async #crossForDaemon() {
    if (!this.daemon.isAlive) await never();
    await this.#cross();
    if (!this.daemon.isAlive) await never();
    if (this.isLost) throw this.#error;
  }
}
