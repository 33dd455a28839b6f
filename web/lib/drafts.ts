// What the user has typed and not sent. It outlasts a reload, except in a chat, whose frame has no storage.
import { useState } from 'preact/hooks';

const inMemory = new Map<string, unknown>();

export function readDraft<Value>(key: string): Value | undefined {
  try {
    if (!inMemory.has(key)) inMemory.set(key, JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined);
  } catch {
    // It is in memory or nowhere.
  }
  return inMemory.get(key) as Value | undefined;
}

export function saveDraft(key: string, value: unknown): void {
  inMemory.set(key, value);
  try {
    if (value === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // It stays in memory.
  }
}

/** Setting `undefined` drops the draft. */
export function useDraft<Value>(key: string, empty: Value): [Value, (value: Value | undefined) => void] {
  const [, redraw] = useState({});
  const set = (value: Value | undefined) => {
    saveDraft(key, value);
    redraw({});
  };
  return [readDraft<Value>(key) ?? empty, set];
}
