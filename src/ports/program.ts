// The agent's program. All that is particular to one program, such as its flags, errors and screens, is behind this.
import type { Agent } from '../core/agent/agent.ts';
import type { ProgramWords } from '../core/agent/draft.ts';
import type { Exit, NewOptions, Observations } from '../core/agent/events.ts';
import type { ProgramOptions, Remembered, SwitchedOptions } from '../core/agent/options.ts';
import type { Answer, Request, RequestSubject, ScreenRequest } from '../core/agent/request.ts';
import type { LiveState } from '../core/agent/run.ts';
import type { AgentId } from '../core/names.ts';
import type { SecurityLevel } from '../core/security.ts';

/** What the program's options, requests and answers mean. None of it touches a machine. */
export interface ProgramRules {
  readonly words: ProgramWords;
  /** Throws if a session at this level may not have these options. */
  checkOptions(options: ProgramOptions, level: SecurityLevel): void;
  /** What in these options lets an agent act without asking, beyond what the level gives anyway. */
  grantIn(options: ProgramOptions, level: SecurityLevel): string | null;
  liftsRestriction(before: ProgramOptions, after: ProgramOptions): boolean;
  changeOptions(before: ProgramOptions, switched: SwitchedOptions, given: ProgramOptions): NewOptions;
  /** A warning if the program may approve its own actions, though the user wants only people to. */
  selfApprovalWarning(name: string, asked: ProgramOptions, reportedMode: string | null): string | null;
  isApproval(answer: Answer): boolean;
  /** Throws if the answer cannot be given to this request. */
  checkAnswer(request: Request, answer: Answer): void;
  /** What `remember` would allow from now on, in words. */
  grantsOf(subject: RequestSubject): string[];
  /** The rules that would spare a whole session such a request. */
  rulesFor(subject: RequestSubject): string[];
  /** The rules with which a built-in worker changes and commits its own files. */
  workerRules: readonly string[];
  /** The rule that allows just this command. */
  ruleForCommand(command: string): string;
  withRemembered(before: Remembered | undefined, subject: RequestSubject): Remembered;
  /** Whether a file in a project, by its path from the top, gives the program settings, tools or instructions. */
  isConfiguration(this: void, path: string): boolean;
  /** Whether the program would run this text instead of reading it. */
  isCommand(this: void, text: string): boolean;
}

export interface Launch {
  agentId: AgentId;
  name: string;
  runId: string;
  workingDirectory: string;
  level: SecurityLevel;
  config: ProgramOptions;
  remembered: Remembered | undefined;
  systemPrompt: string;
  resumeId: string | null;
  /** A transcript to start from a copy of. */
  forkOf?: string | undefined;
  /** From its role. A confined agent gets neither. */
  mcpServers?: Record<string, unknown> | undefined;
  folders?: string[] | undefined;
  port: number;
  /** What is left of its budget. */
  allowanceUsd?: number | undefined;
  /** On a machine that is new and the agent's own: the clone of a folder that the user trusts, if they do. */
  newMachine?: { trusted: string | null } | undefined;
  /** It has a worktree of Muster's, and only what is there gets merged. */
  inWorktree: boolean;
  /** `approvals` is "person" in config.json. */
  personApproves: boolean;
  /** Runs first, in the agent's terminal, so that it outlasts a daemon and ends with the agent. */
  setupCommand: string | null;
}

/** What a program that has not reported yet shows. At `prompt` it has started, and should report any moment. */
export type StartupView =
  | { kind: 'blank' | 'setup' | 'prompt' }
  | { kind: 'dialog'; text: string; hasOptions: boolean; request: ScreenRequest; warning: string | null };

export interface DialogView {
  /** The menu that a usage limit opens, which Muster closes once the limit is over. */
  isLimitMenu: boolean;
  /** The request that the dialog is, given what the program last reported. */
  requestFor(live: LiveState): ScreenRequest;
}

/** The program as it is installed in one place. */
export interface Program {
  /** A person can work with it in its terminal, so it gets a tab. Any other can only be watched. */
  readonly isInteractive: boolean;
  /** It takes its `allowanceUsd` as it starts, so a new budget needs a new run. */
  readonly fixesBudgetAtStart?: boolean;
  /** Begins whatever is slow about the first launch. */
  warmUp(): void;
  /** The variables that an agent has, and so also its checks. */
  environment(): Promise<Record<string, string>>;
  /** Whether it may run what this folder's settings say, without asking. */
  trusts(folder: string): Promise<boolean>;
  canResume(transcriptPath: string): Promise<boolean>;
  /** The transcript of a conversation that was held in this folder, or null. */
  findConversation(folder: string, id: string): Promise<string | null>;
  /** Writes what a launch needs, and gives the command that the place is to start. */
  prepare(launch: Launch): Promise<{ command: string[]; warnings: string[] }>;
  /** Has a run that is under way report, if it does not by itself. It is safe to repeat, and rejects if that fails or breaks off. */
  connect(id: AgentId, runId: string): Promise<void>;
  /** What the program could not send before it ended or hung. Throws if that cannot be read. */
  unsentReports(agent: Agent): Promise<Observations['reported'] | null>;
  explainExit(id: AgentId): Promise<Pick<Exit, 'output' | 'cause'>>;
  /** Removes what a sandbox left in a folder. `isLastInRepository` if no other sandboxed agent runs there. */
  tidyFolder(folder: string, options: { isLastInRepository: boolean }): Promise<void>;

  /** Null if the agent has no terminal. Secrets are hidden. */
  screen(id: AgentId, options?: { colours?: boolean }): Promise<string | null>;
  readStartup(id: AgentId): Promise<StartupView>;
  /** Why a program at its prompt does not report, or null if nothing says that it cannot. */
  whySilent(workingDirectory: string): Promise<string | null>;
  /** What to tell the user if it stays silent and `whySilent` has no reason. */
  readonly silenceAdvice: string;
  readDialog(id: AgentId): Promise<DialogView>;
  closeLimitMenu(id: AgentId): Promise<void>;
  /** False if the request's dialog is no longer there. */
  enterAnswer(runId: string, request: Request, answer: Answer): Promise<boolean>;
  /** For a run without guards: whether its screen shows that it has left its conversation. */
  hasLeftConversation(id: AgentId): Promise<boolean>;
}
