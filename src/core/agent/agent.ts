import type { AgentId, AgentName, Id, SessionId } from '../names.ts';
import type { TaskId } from '../task/task.ts';
import type { AgentWorktree } from '../worktree.ts';
import type { Hold } from './hold.ts';
import type { Message } from './message.ts';
import type { ProgramOptions, SwitchedOptions } from './options.ts';
import type { Request } from './request.ts';
import type { Run } from './run.ts';

/** What callers, the person and Muster's own rules have asked for. */
export type Wanted =
  /** With `renewsFor`, its next process starts a conversation of its own for that task. */
  | { type: 'running'; isNewConversation: boolean; renewsFor?: TaskId }
  /** Muster parks an agent to save memory, so any message wakes it. Only a caller's message wakes a stopped one. */
  | { type: 'parked' | 'stopped'; thenResume: boolean }
  | { type: 'cleared'; preserve: boolean }
  /** No caller can take this back. With `startError`, it undoes a `create_agent` that failed. */
  | { type: 'deleted'; startError: string | null };

/** What is known of the agent's process. */
export type Seen =
  /** It has no process, terminal or launch files. */
  | { phase: 'absent' }
  /** The run is on record, and its process may or may not have been started. */
  | { phase: 'launching'; run: Run }
  /** The process has been started, and has not reported yet. */
  | { phase: 'starting'; run: Run }
  | { phase: 'live'; run: Run }
  /** The run has to make way for another, because a caller resumed it, it left its conversation, or Muster renews it. */
  | { phase: 'retiring'; run: Run; reason: 'resumed' | 'moved' | 'renewed' }
  /** The run is over, and what it started may still be running. With `failure`, it is not restarted. */
  | { phase: 'exited'; restartAt: number; failure: string | null }
  /** Every process is gone. The terminal and the launch files are still there. */
  | { phase: 'ended'; restartAt: number }
  | { phase: 'failed'; error: string }
  /** It could not be shut down. That is tried again only when a caller asks. */
  | { phase: 'stuck'; run: Run | null; error: string; isRetried: boolean };

/** Whether what is seen is up to date. */
export type Contact =
  | { type: 'in_touch' }
  | { type: 'unreachable'; why: string }
  /** Its process runs, but has not reported since the daemon or the link came back. */
  | { type: 'silent' };

/** The person's Esc, either as it was pressed or as a message met it. It outlasts a crash and a restart. */
export interface Pause {
  cause: 'key_press' | 'refused_message';
}

export interface Conversation {
  /** The program's id for it, known once the program has started. */
  id: string | null;
  transcriptPath: string | null;
  /** Conversations that were held in the same working directory have the same value. */
  folder: string | null;
  startedAt: number;
  /** Messages that ended after this tick belong to it. */
  startedTick: number;
  lastActivityAt: number;
  messagesSent: number;
  activeFiles: string[];
  /** Its system prompt carries a hand-over from the conversation before. */
  restored: boolean;
  /** What it really runs with, where that has been seen. A resume keeps these. */
  switched: SwitchedOptions;
  /** The transcript of the user's own conversation that it is a copy of. */
  forkOf?: string | undefined;
  /** The last task that it was told of. */
  subject?: TaskId | undefined;
  /** When it last handed in a task. What came before is left out of a hand-over. */
  finishedTick?: number;
}

export interface Tab {
  terminal: 'iterm2' | 'kitty';
  id: string;
}

export interface Terminal {
  attachCommand: string[];
  tab: Tab | null;
  /** It is new and has not had its tab yet. A tab that the user closed is not due again. */
  isTabDue: boolean;
  /** Its program takes no keys, so it has no tab. */
  isWatchOnly?: boolean;
}

export type WarningTopic =
  | 'tab'
  | 'launch'
  | 'link'
  | 'postponed'
  | 'conversation'
  | 'moved'
  | 'crash'
  | 'ending'
  | 'removal'
  | 'control'
  | 'setup'
  | 'worktree'
  | 'retry'
  | 'hook'
  | 'tools';

/** A caller was told that this merge is `checking`, so its next call for this agent asks for the outcome. */
export interface OwedMerge {
  submissionId: Id<'sub'>;
  /** The kind of caller. Null if an earlier release told it. */
  to: string | null;
  /** A status has shown that caller the outcome since. */
  wasShown: boolean;
  /** The other kinds of caller, to whom it is no longer news. */
  alsoTold?: string[];
}

/** What an agent is created with. */
export interface Profile {
  id: AgentId;
  name: AgentName;
  sessionId: SessionId;
  host: string | null;
  /** The name of the role that it was made from. */
  role: string | null;
  specialization: string | null;
  /** The name of the program that it is to run, if not its site's usual one. */
  program?: string | null;
  options: ProgramOptions;
  workingDirectory: string;
  worktree: AgentWorktree | null;
  takeTasks: boolean;
  takeReviews: boolean;
  freshContext: boolean;
  /** It may run its session's check unasked, whichever that is. */
  mayRunCheck?: boolean | undefined;
  budgetUsd: number | null;
  isSessionOverBudget: boolean;
}

export interface AgentFields extends Profile {
  createdAt: number;
  /** Its MUSTER_PORT, from its first launch on. */
  port: number | null;

  wanted: Wanted;
  seen: Seen;
  contact: Contact;
  pause: Pause | null;
  hold: Hold | null;

  /** The messages that have not ended, in the order of delivery. */
  inbox: readonly Message[];
  /** The requests that are open, oldest first. */
  requests: readonly Request[];
  conversation: Conversation | null;
  terminal: Terminal | null;

  /** When its status or activity last changed. */
  since: number;
  /** The place among all events of its last change that can end a wait. */
  tick: number;
  warnings: Partial<Record<WarningTopic, string>>;
  /** Crashes since it last got anything done. */
  crashes: number;
  /** How many turns in a row have ended in a hold. */
  heldTurns: number;
  /** Muster's work for it has failed several times in a row, so the user may have to act. Muster goes on trying. */
  isStalled: boolean;
  /** How many it has sent since it last heard from the user or got a task. */
  teammateMessages: number;
  costUsd: number;
  /** The task that its last turn was for, if Muster began that turn or the agent claimed one in it. */
  chargeTo?: TaskId | undefined;
  contextPercent: number | null;
  lastReply: string | null;
  owedMerge: OwedMerge | null;
}

/** Only `apply` makes a changed one. */
export type Agent = Readonly<AgentFields>;

export const runOf = ({ seen }: Agent): Run | null => ('run' in seen ? seen.run : null);

export const newConversation = (now: number, tick: number, restored = false): Conversation => ({
  id: null,
  transcriptPath: null,
  folder: null,
  startedAt: now,
  startedTick: tick,
  lastActivityAt: now,
  messagesSent: 0,
  activeFiles: [],
  restored,
  switched: {},
});

export const newAgent = (profile: Profile, now: number, tick: number, forkOf?: string): Agent => ({
  ...profile,
  createdAt: now,
  port: null,
  wanted: { type: 'running', isNewConversation: false },
  seen: { phase: 'absent' },
  contact: { type: 'in_touch' },
  pause: null,
  hold: null,
  inbox: [],
  requests: [],
  conversation: { ...newConversation(now, tick), forkOf },
  terminal: null,
  since: now,
  tick,
  warnings: {},
  crashes: 0,
  heldTurns: 0,
  isStalled: false,
  teammateMessages: 0,
  costUsd: 0,
  contextPercent: null,
  lastReply: null,
  owedMerge: null,
});
