import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/domain/errors.ts';

export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return hash.split('/').slice(1);
}

export interface Action {
  busy: boolean;
  error: string | null;
  run(work: () => Promise<unknown>): void;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false, error: null });
  const run = (work: () => Promise<unknown>) => {
    setState({ busy: true, error: null });
    work().then(
      () => setState({ busy: false, error: null }),
      (error: unknown) => setState({ busy: false, error: messageOf(error) }),
    );
  };
  return { ...state, run };
}

/** Loads again whenever `version` changes, one load at a time, and shows the last value meanwhile. */
export function useLoaded<Value>(load: () => Promise<Value>, version: unknown[]) {
  const [state, setState] = useState<{ value?: Value; error?: string }>({});
  const loader = useRef({ load, isRunning: false, isStale: false }).current;
  loader.load = load;
  const catchUp = async () => {
    loader.isRunning = true;
    while (loader.isStale) {
      loader.isStale = false;
      try {
        setState({ value: await loader.load() });
      } catch (error) {
        setState({ error: messageOf(error) });
      }
    }
    loader.isRunning = false;
  };
  useEffect(() => {
    loader.isStale = true;
    if (!loader.isRunning) void catchUp();
  }, version);
  return state;
}
