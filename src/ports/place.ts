import type { AgentId, SessionId } from '../core/names.ts';

/** An agent's terminal, as one look found it. */
export interface Sighting {
  pid: number;
  /** Null while its program runs. */
  exit: { code: number | null; signal: string | null } | null;
  /** Its program has drawn something. */
  drawn: boolean;
  /** Some tab shows it. */
  attached: boolean;
}

export interface Survey {
  /** Every agent's terminal that is there, whether or not Muster has a record of it. */
  terminals: Map<string, Sighting & { attachCommand: string[] }>;
  /** What only the user can mend. */
  warning: string | null;
}

export interface CheckOrder {
  /** An agent, or a session for its merge queue. Each has one check at a time. */
  owner: AgentId | SessionId;
  folder: string;
  env: Record<string, string>;
  /** Set if the folder is the check's own checkout. A `setupCommand` then runs first. */
  checkout: { setupCommand: string | null; afterSetup(): Promise<void> } | null;
  checkCommand: string | null;
  onOutput?: (text: string) => void;
}

export interface CheckResult {
  passed: boolean;
  /** All that the last command to run printed. */
  log: string;
  /** It was the set-up that failed. */
  inSetup?: boolean;
}

/** Where agents' processes run. Any method throws `Unreachable` if the place cannot be reached. */
export interface Place {
  readonly home: string;
  readonly stateDir: string;
  /** For errors, such as " on host box". Empty for this machine. */
  readonly where: string;
  /** For a machine that can be replaced under its agent: a sentence that says why its terminal would be gone. */
  readonly loss?: string | undefined;

  /** Runs the command in the agent's terminal, in place of whatever ran there. It outlasts the daemon. */
  start(id: AgentId, command: string[], options: { reuse: boolean }): Promise<{ pid: number; attachCommand: string[] }>;
  /** By agent id. A terminal whose program has ended stays until it is closed. */
  observe(): Promise<Map<string, Sighting>>;
  /** Ends the program and all that it started, and leaves the terminal. It is no error if nothing runs. */
  stop(id: AgentId): Promise<{ wasForced: boolean }>;
  closeTerminal(id: AgentId): Promise<void>;
  removeFiles(id: AgentId): Promise<void>;
  survey(): Promise<Survey>;

  /** As the person at its tab would. `keys` is what their terminal would send. */
  type(id: AgentId, keys: string): Promise<void>;

  /** The title of every tab that shows the agent. */
  label(id: AgentId, title: string): Promise<void>;
  /** The ttys that show the agent. */
  viewers(id: AgentId): Promise<string[]>;
  sendToViewers(id: AgentId, bytes: string): Promise<void>;

  /** First ends any check of that owner which an earlier daemon left running. */
  runCheck(order: CheckOrder): Promise<CheckResult>;
  endChecks(owner: CheckOrder['owner']): Promise<void>;

  /** The folder's path with links resolved, or null if it cannot be entered. */
  realFolder(path: string): Promise<string | null>;
  /** Null if there is no such path. A place that cannot tell at once gives the path as it is. */
  resolveLinks(path: string): string | null;
  freePort(taken: ReadonlySet<number | null>): Promise<number>;
  /** Gives the megabytes of any process's whole tree, as they are now. */
  measureMemory(): Promise<(pid: number) => number | null>;
}
