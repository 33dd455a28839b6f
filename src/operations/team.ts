import type { Context } from '../engine/context.ts';
import type { Engine } from '../engine/engine.ts';

/** One line of `muster doctor`. */
export interface Diagnosis {
  name: string;
  result: 'ok' | 'warning' | 'failed';
  detail: string;
}

/** What an operation works with. */
export interface Team extends Context {
  engine: Engine;
  /** What only the process that serves the calls can do. */
  daemon: {
    builtAt: number;
    /** Gives the dashboard's address. */
    openDashboard(team: Team): Promise<string>;
    checkItself(onWaiting: (advice: string) => void): Promise<Diagnosis[]>;
  };
}
