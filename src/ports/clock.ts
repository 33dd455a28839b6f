export type Cancel = () => void;

export interface Clock {
  /** The time of day, in milliseconds. */
  now(): number;
  /** A reading that leaves out the time that the machine slept. It means nothing to another process. */
  awake(): number;
  after(ms: number, callback: () => void): Cancel;
  /** Like `after`, but time asleep does not count. */
  afterAwake(ms: number, callback: () => void): Cancel;
}

export const sleep = (clock: Clock, ms: number): Promise<void> => new Promise((resolve) => clock.after(ms, resolve));
