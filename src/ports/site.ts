import type { Unreachable } from '../core/passing-errors.ts';
import type { LandingAt } from './landing.ts';
import type { Place } from './place.ts';
import type { Program } from './program.ts';
import type { TaskLists } from './task-lists.ts';

/** The adapters for one host. */
export interface Site {
  place: Place;
  program: Program;
  /** The programs that an agent can have instead, by name. They share its environment and its transcripts. */
  alternatives: Record<string, Program>;
  landing: LandingAt;
  taskLists: TaskLists;
}

export interface Connection {
  site: Site;
  lost: Promise<Unreachable>;
  /** How long no command has run over it. */
  idleMs?(): number;
}

/** Makes the links to other hosts. */
export interface Connector {
  /** Once it resolves, the host's programs can report. */
  connect(host: string): Promise<Connection>;
  /** Ends the link. The next one is made afresh, with the settings as they are then. */
  forget(host: string): void;
  /** Gives back a machine that one agent has to itself. Its files stay for the next `connect`, unless `forGood`. */
  release?(host: string, options: { forGood: boolean }): Promise<void>;
}
