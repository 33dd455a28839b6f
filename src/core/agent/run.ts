/** A command for a running program, other than a message. */
export interface Control {
  id: string;
  type: 'interrupt' | 'compact' | 'probe' | 'confirm_idle';
}

export interface BackgroundTask {
  id: string;
  type: string;
  description: string;
}

/** A question from one of the program's MCP servers. */
export interface Elicitation {
  server: string;
  message: string;
  url?: string;
  /** The JSON Schema of the form to fill in. */
  schema?: unknown;
}

/** What the program says that it is doing now. */
export interface LiveState {
  /** At work outside any turn: compacting, or running a subagent in the background. */
  busy: boolean;
  /** What holds the program up that is not a request. */
  dialog: string | null;
  /** The program opened that dialog to ask something. Otherwise the person opened it. */
  dialogAsks?: boolean;
  /** Oldest first. */
  elicitations?: Elicitation[];
  /** How often the turn's current request to the model has failed, while the program goes on trying it. */
  retries?: number;
  tool: { name: string; detail: string; since: number } | null;
  backgroundTasks: BackgroundTask[];
  /** One of those tasks asks the model, so an interrupt would end it. */
  hasSubagent?: boolean;
}

/** One launch of an agent's program. */
export interface Run {
  id: string;
  /** The agent's `program` at the launch. */
  program?: string | null;
  pid: number | null;
  startedAt: number;
  /** Who reports for the run, and the number of its last recorded report. A higher instance replaces a lower one. */
  reporter: { instance: number; seq: number } | null;
  live: LiveState;
  /** Its permission mode, once it has said. */
  mode?: string;
  lastReportAt?: number;
  /** It was started with the guards that keep it in its own conversation, which the first release lacked. */
  isGuarded: boolean;
  /** Its session's rules have changed since it started, so it takes no new turn. */
  isOutdated?: boolean;
  /** It holds to the budget that it was started with. */
  hasFixedBudget?: boolean;
  controls: Control[];
  interruptAskedAt?: number;
  askedToParkAt?: number;
  /** A message came while it was not listening. If it turns out to have ended, that message resumes the agent. */
  hasMissedMessage: boolean;
  /** The program is ending. `byPerson` is null until it has said why. */
  exiting: { byPerson: boolean | null } | null;
}

export const QUIET: LiveState = { busy: false, dialog: null, tool: null, backgroundTasks: [] };

export const newRun = (id: string, now: number): Run => ({
  id,
  pid: null,
  startedAt: now,
  reporter: null,
  live: QUIET,
  isGuarded: true,
  controls: [],
  hasMissedMessage: false,
  exiting: null,
});

/** `openPolls` are the instances that are waiting for a command. */
export const isListening = (run: Run | null, openPolls: readonly number[]): boolean =>
  Boolean(run?.reporter && !run.exiting && openPolls.includes(run.reporter.instance));
