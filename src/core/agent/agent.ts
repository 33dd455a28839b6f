import type { Control, LiveState } from '../../../bridge/wire.ts';
import type { AgentId, AgentName, SessionId } from '../names.ts';
import type { AgentWorktree, Merge } from '../worktree.ts';
import { heldReason, type Hold } from './hold.ts';
import { isStarting, type Activity, type Status } from './status.ts';

export const PERMISSION_MODES = ['manual', 'acceptEdits', 'auto', 'plan', 'dontAsk', 'bypassPermissions'] as const;
export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;

/** It goes to Claude Code as an argument, where it must not pass for a flag. */
export const MODEL_NAME = /^\w[\w.:/@[\]-]*$/;

export interface ClaudeConfig {
  model?: string;
  effort?: (typeof EFFORTS)[number];
  permission_mode?: (typeof PERMISSION_MODES)[number];
  allowed_tools?: string[];
  disallowed_tools?: string[];
}

/** Work on an agent's process. It is written down first, so that the next daemon can finish it. */
export type Step =
  | { type: 'launch'; notBefore: number }
  | { type: 'clear'; preserve: boolean }
  | { type: 'stop' }
  | { type: 'delete'; failedToStart?: true };

export interface Conversation {
  /** Claude Code's id for it, known once Claude Code has started. */
  id: string | null;
  transcriptPath: string | null;
  startedAt: number;
  /** Messages that ended after this tick belong to it. */
  startedTick: number;
  lastActivityAt: number;
  messagesSent: number;
  activeFiles: string[];
  /** Its system prompt carries a hand-over from the conversation before. */
  restored: boolean;
  /** What it really runs with, where that has been seen. A resume keeps these. */
  switched: Pick<ClaudeConfig, 'model' | 'permission_mode'>;
}

/** One launch of Claude Code. */
export interface Run {
  id: string;
  pid: number | null;
  startedAt: number;
  /** The copy of the mod that speaks for it, and the number of that copy's last recorded event. */
  bridge: { instance: number; seq: number } | null;
  live: LiveState;
  /** Its permission mode, and when its bridge last reported anything. */
  mode?: string;
  heardAt?: number;
  /** It was started with agent view off, as no run of the first release was. */
  staysPut?: true;
  controls: Control[];
  interruptAskedAt?: number;
  /** A message came while it was not listening. If it turns out to have ended, that message resumes it. */
  missedMessage: boolean;
  /** Its bridge has not reported since the daemon or the link came back, so the records may be behind. */
  unheard?: boolean;
  /** Claude Code is ending. `byPerson` is null until it has said why. */
  exiting: { byPerson: boolean | null } | null;
}

export type WarningTopic =
  | 'tab'
  | 'launch'
  | 'conversation'
  | 'moved'
  | 'crash'
  | 'ending'
  | 'control'
  | 'setup'
  | 'worktree'
  | 'task'
  | 'retry'
  | 'hook'
  | 'tools';

export interface Agent {
  id: AgentId;
  name: AgentName;
  sessionId: SessionId;
  host: string | null;
  specialization: string | null;
  claudeConfig: ClaudeConfig;
  workingDirectory: string;
  worktree: AgentWorktree | null;
  takeTasks: boolean;
  /** Its MUSTER_PORT, from its first launch on. */
  port: number | null;
  createdAt: number;

  status: Status;
  activity: Activity | null;
  /** Why its host cannot be reached. `status` is then the last that was known. */
  outOfReach: string | null;
  /** When the status or activity last changed, as a time and as a place among all events. */
  since: number;
  tick: number;
  error: string | null;
  warnings: Partial<Record<WarningTopic, string>>;

  step: Step | null;
  /** A message has asked for a stopped agent to be resumed. */
  wanted: boolean;
  /** It was stopped only to save memory, so a task or a teammate may wake it. */
  parked: boolean;
  /** The person's Esc. It outlasts a crash, so that no restart gets round it. */
  paused: boolean;
  /** Crashes since it last got anything done. */
  crashes: number;
  run: Run | null;
  conversation: Conversation | null;
  /** Set while its tmux session exists. */
  attachCommand: string[] | null;
  /** Its terminal is new and has not had its tab yet. A tab that the user closed is not due again. */
  tabDue: boolean;
  tab: { terminal: 'iterm2' | 'kitty'; id: string } | null;

  hold: Hold | null;
  /** How many turns in a row have ended in a hold. */
  heldTurns?: number;
  budgetUsd: number | null;
  costUsd: number;
  contextPercent: number | null;
  lastReply: string | null;
  lastMerge: Merge | null;
  /** What Muster owes it has failed several times in a row, so the user may have to act. Muster goes on trying. */
  isStalled?: boolean;
  /** How many it has sent since it last heard from the user or got a task. */
  teammateMessages: number;
}

export interface Load {
  waiting: number;
  /** Handed over or delivered, and not yet ended. */
  inFlight: number;
  requests: number;
}

/** It may be doing anything, since its host or its bridge is silent. Of one with no process that is not so. */
export const isUnseen = ({ outOfReach, run, step }: Agent): boolean =>
  Boolean((outOfReach && (run || step)) || run?.unheard);

export const mayBeWorking = ({ name }: Agent): string => `${name} has not reported, and may be working`;

/** The state that callers and people are shown. */
export const shownState = (agent: Agent): Pick<Agent, 'status' | 'activity'> => ({
  status: isUnseen(agent) ? 'UNKNOWN' : agent.status,
  activity: agent.activity,
});

export function activityOf(agent: Agent, load: Load): Activity | null {
  if (agent.status !== 'ACTIVE' || isUnseen(agent)) return null;
  // At a usage limit Claude Code may open a dialog of its own, which is part of the hold.
  const hasDialog = agent.run?.live.dialog && !agent.hold;
  if (load.requests > 0 || (hasDialog && !agent.run?.live.dialogAsks)) return 'needs_input';
  // Its request follows in a moment, and a wait that ended now would have nothing to show.
  if (hasDialog) return 'working';
  // An Esc is announced before the turn ends, and the turn's end belongs to the same news.
  if (load.inFlight > 0) return 'working';
  if (agent.run?.controls.some(({ type }) => type === 'interrupt' || type === 'compact')) return 'working';
  if (agent.paused) return 'paused';
  if (heldReason(agent)) return 'held';
  return load.waiting > 0 || agent.run?.live.busy ? 'working' : 'idle';
}

export const needsSomeone = (agent: Pick<Agent, 'status' | 'activity'>, openRequests: number): boolean =>
  openRequests > 0 ||
  agent.status === 'ERROR' ||
  agent.status === 'UNKNOWN' ||
  (agent.activity !== null && agent.activity !== 'idle' && agent.activity !== 'working');

/** Nothing more will happen unless someone acts. */
export const isAtRest = (agent: Agent): boolean =>
  !isUnseen(agent) && agent.step === null && !agent.wanted && !isStarting(agent.status) && agent.activity !== 'working';

export function warn(agent: Agent, topic: WarningTopic, warning: string | null): void {
  if (warning) agent.warnings[topic] = warning;
  else delete agent.warnings[topic];
}

export const newConversation = (now: number, tick: number, restored = false): Conversation => ({
  id: null,
  transcriptPath: null,
  startedAt: now,
  startedTick: tick,
  lastActivityAt: now,
  messagesSent: 0,
  activeFiles: [],
  restored,
  switched: {},
});

export const QUIET: LiveState = { busy: false, dialog: null, tool: null, backgroundTasks: [] };

export const newRun = (now: number): Run => ({
  id: crypto.randomUUID(),
  pid: null,
  startedAt: now,
  bridge: null,
  live: QUIET,
  controls: [],
  missedMessage: false,
  staysPut: true,
  exiting: null,
});

type Role = Pick<
  Agent,
  | 'id'
  | 'name'
  | 'sessionId'
  | 'host'
  | 'specialization'
  | 'claudeConfig'
  | 'workingDirectory'
  | 'worktree'
  | 'takeTasks'
  | 'budgetUsd'
>;

export const newAgent = (role: Role, now: number, tick: number): Agent => ({
  ...role,
  port: null,
  createdAt: now,
  status: 'STARTING',
  activity: null,
  outOfReach: null,
  since: now,
  tick,
  error: null,
  warnings: {},
  step: { type: 'launch', notBefore: now },
  wanted: false,
  parked: false,
  paused: false,
  crashes: 0,
  run: null,
  conversation: newConversation(now, tick),
  attachCommand: null,
  tabDue: false,
  tab: null,
  hold: null,
  costUsd: 0,
  contextPercent: null,
  lastReply: null,
  lastMerge: null,
  teammateMessages: 0,
});
