/** Sets by key, each in the order of adding. An empty one takes no room. */
export class Groups<Key, Item> {
  readonly #sets = new Map<Key, Set<Item>>();

  add(key: Key, item: Item): void {
    this.#sets.set(key, (this.#sets.get(key) ?? new Set<Item>()).add(item));
  }

  delete(key: Key, item: Item): void {
    const set = this.#sets.get(key);
    if (set?.delete(item) && set.size === 0) this.#sets.delete(key);
  }

  has(key: Key, item?: Item): boolean {
    const set = this.#sets.get(key);
    return set !== undefined && (item === undefined || set.has(item));
  }

  /** A copy, so the group may change while it is gone through. */
  of(key: Key): Item[] {
    return Array.from(this.#sets.get(key) ?? []);
  }
}
