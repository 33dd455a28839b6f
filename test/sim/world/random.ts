/** The only source of chance in a simulation, so a seed decides everything. It is the generator mulberry32. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  /** From 0 up to 1. */
  next() {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  chance = (probability) => this.next() < probability;
  between = (least, most) => least + Math.floor(this.next() * (most - least + 1));
  pick = (items) => items[Math.floor(this.next() * items.length)];
  uuid = () =>
    Array.from({ length: 4 }, () =>
      this.between(0, 2 ** 32 - 1)
        .toString(16)
        .padStart(8, '0'),
    ).join('');

  /** Mostly short and now and then near `most`, as real delays are. */
  delay = (most) => Math.floor(this.next() ** 4 * most);

  weighted(entries) {
    let left = this.next() * entries.reduce((sum, { weight }) => sum + weight, 0);
    return entries.find(({ weight }) => (left -= weight) < 0);
  }
}
