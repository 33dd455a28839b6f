/** Runs the jobs that share a key one after another. A failed job does not hold up the next. */
export class Serial<Key = void> {
  readonly #tails = new Map<Key, Promise<unknown>>();

  run<Result>(key: Key, job: () => Result | Promise<Result>): Promise<Result> {
    const result = (this.#tails.get(key) ?? Promise.resolve()).then(job);
    const tail = result
      .catch(() => {})
      .finally(() => {
        if (this.#tails.get(key) === tail) this.#tails.delete(key);
      });
    this.#tails.set(key, tail);
    return result;
  }

  isBusy(key: Key): boolean {
    return this.#tails.has(key);
  }
}
