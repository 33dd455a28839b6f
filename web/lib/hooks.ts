import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/errors.ts';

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

export function useIsInView(): boolean {
  const [isInView, setInView] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setInView(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return isInView;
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
      const startedAt = performance.now();
      try {
        setState({ value: await loader.load() });
      } catch (error) {
        setState({ error: messageOf(error) });
      }
      // Resting as long as the load took keeps a busy team's page from taking all of the daemon's time.
      await new Promise((resolve) => setTimeout(resolve, performance.now() - startedAt));
    }
    loader.isRunning = false;
  };
  const isInView = useIsInView();
  useEffect(() => {
    loader.isStale = isInView;
    if (!loader.isRunning) void catchUp();
  }, [...version, isInView]);
  return state;
}
