import { useEffect, useState } from 'preact/hooks';

/** A value outside any component, which components can follow. */
export class Shared<Value> {
  readonly #listeners = new Set<() => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  use(): Value {
    const [, setSeen] = useState(() => this.value);
    useEffect(() => {
      const listener = () => setSeen(() => this.value);
      this.#listeners.add(listener);
      listener();
      return () => void this.#listeners.delete(listener);
    }, []);
    return this.value;
  }
}
