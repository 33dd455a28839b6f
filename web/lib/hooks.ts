import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/errors.ts';
import { notify } from './notices.ts';

/** An error that was shown for less than this has not been read. */
const READING_MS = 3000;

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

/** If its component has gone by the time that the work fails, the failure becomes a notice about `subject`. */
export function useAction(subject?: string): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false, error: null });
  const unseen = useRef({ isShown: true, error: '', until: 0 }).current;
  const report = (error: string) => notify(subject ? `${subject}: ${error}` : error, { isProblem: true });
  useEffect(
    () => () => {
      unseen.isShown = false;
      if (Date.now() < unseen.until) report(unseen.error);
    },
    [],
  );
  const run = (work: () => Promise<unknown>) => {
    unseen.until = 0;
    setState({ busy: true, error: null });
    work().then(
      () => setState({ busy: false, error: null }),
      (failure: unknown) => {
        const error = messageOf(failure);
        if (!unseen.isShown) return report(error);
        Object.assign(unseen, { error, until: Date.now() + READING_MS });
        return setState({ busy: false, error });
      },
    );
  };
  return { ...state, run };
}

/** A number that grows every `ms`, for what changes without any news of it. */
export function useTicks(ms: number): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((count) => count + 1), ms);
    return () => clearInterval(timer);
  }, [ms]);
  return ticks;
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
        setState(({ value }) => ({ value, error: messageOf(error) }));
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
