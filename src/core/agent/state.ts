// All that is said about an agent is derived here from what is wanted and what is seen. None of it is stored.
import { podOf } from '../placement.ts';
import { runOf, type Agent } from './agent.ts';
import { heldReason } from './hold.ts';
import type { Message, MessageStage } from './message.ts';
import { isStarting, needsSomeone, type Activity, type State, type Status } from './status.ts';

export const messagesAt = ({ inbox }: Agent, stage: MessageStage): Message[] =>
  inbox.filter((message) => message.stage === stage);

export const hasMessageAt = ({ inbox }: Agent, stage: MessageStage): boolean =>
  inbox.some((message) => message.stage === stage);

/** The program has a message, or may have one. */
export const isInTurn = ({ inbox }: Agent): boolean => inbox.some(({ stage }) => stage !== 'waiting');

/** It is wanted without a process, and Muster has not finished bringing that about. */
export function isShuttingDown({ wanted, seen, conversation }: Agent): boolean {
  if (wanted.type === 'running') return false;
  if (seen.phase === 'stuck') return seen.isRetried;
  return seen.phase !== 'absent' || wanted.type === 'deleted' || (wanted.type === 'cleared' && conversation !== null);
}

/** It is wanted running, and the process that it is to have has not been started. */
export const isLaunchPending = ({ wanted, seen }: Agent): boolean =>
  wanted.type === 'running' && seen.phase !== 'starting' && seen.phase !== 'live' && seen.phase !== 'failed';

/** Muster has work left to do on its process. */
export const isInTransition = (agent: Agent): boolean => isShuttingDown(agent) || isLaunchPending(agent);

/** It is live, and is meant to stay so. */
export const isServing = ({ wanted, seen }: Agent): boolean => wanted.type === 'running' && seen.phase === 'live';

export const willResume = ({ wanted }: Agent): boolean => 'thenResume' in wanted && wanted.thenResume;

/** Nothing of it runs anywhere, and its pod may be off or on its way. */
export const isBetweenPods = ({ seen, host }: Agent): boolean => seen.phase === 'absent' && podOf(host) !== null;

/** It has a process or a terminal, or is about to, or has work there that its deletion must bring back. */
export const needsMachine = (agent: Agent): boolean =>
  agent.seen.phase !== 'absent' ||
  agent.wanted.type === 'running' ||
  (agent.wanted.type === 'deleted' && agent.worktree?.clone !== undefined);

/** It may be doing anything, since its host or its program is silent. An agent with no process cannot be working. */
export const isOutOfContact = (agent: Agent): boolean =>
  agent.contact.type === 'silent' ||
  (agent.contact.type === 'unreachable' && (runOf(agent) !== null || isInTransition(agent)) && !isBetweenPods(agent));

export const mayBeWorking = ({ name }: Agent): string => `${name} has not reported, and may be working`;

/** The status by the last that was seen, however long ago. */
export function statusOf(agent: Agent): Status {
  const { wanted, seen, conversation } = agent;
  if (seen.phase === 'stuck') return 'UNKNOWN';
  if (errorOf(agent) !== null) return 'ERROR';
  if (wanted.type === 'cleared') return isShuttingDown(agent) ? 'CONVERSATION_CLEARING' : 'CONVERSATION_CLEARED';
  if (seen.phase === 'live') return 'ACTIVE';
  if (wanted.type === 'running') return wanted.isNewConversation ? 'CONVERSATION_STARTING' : 'STARTING';
  if (runOf(agent)) return 'STARTING';
  return wanted.type === 'deleted' && !conversation ? 'CONVERSATION_CLEARED' : 'STOPPED';
}

export function errorOf({ wanted, seen }: Agent): string | null {
  if ('error' in seen) return seen.error;
  if (wanted.type === 'deleted') return wanted.startError;
  return seen.phase === 'exited' ? seen.failure : null;
}

export function activityOf(agent: Agent): Activity | null {
  if (agent.seen.phase !== 'live' || statusOf(agent) !== 'ACTIVE' || isOutOfContact(agent)) return null;
  const { live, controls } = agent.seen.run;
  // At a usage limit the program may open a dialog of its own, which is part of the hold.
  const hasDialog = live.dialog && !agent.hold;
  if (agent.requests.length > 0 || (hasDialog && !live.dialogAsks)) return 'needs_input';
  // Its request follows in a moment, and a wait that ended now would have nothing to show.
  if (hasDialog) return 'working';
  // An Esc is announced before the turn ends, and the turn's end belongs to the same news.
  if (isInTurn(agent)) return 'working';
  if (controls.some(({ type }) => type === 'interrupt' || type === 'compact')) return 'working';
  if (agent.pause) return 'paused';
  if (heldReason(agent)) return 'held';
  return agent.inbox.length > 0 || live.busy ? 'working' : 'idle';
}

/** The state that callers and people are shown. */
export const shownState = (agent: Agent): State => ({
  status: isOutOfContact(agent) ? 'UNKNOWN' : statusOf(agent),
  activity: activityOf(agent),
});

/** Lost contact does not count, since it usually comes back by itself. */
export const awaitsSomeone = (agent: Agent): boolean =>
  needsSomeone({ status: statusOf(agent), activity: activityOf(agent) }, agent.requests.length);

/** Nothing more will happen unless someone acts. */
export const isAtRest = (agent: Agent): boolean =>
  !isOutOfContact(agent) &&
  !isInTransition(agent) &&
  !willResume(agent) &&
  !isStarting(statusOf(agent)) &&
  activityOf(agent) !== 'working';

/** It has no process and gets none, so its messages wait for a caller. */
export const staysStopped = (agent: Agent): boolean => statusOf(agent) === 'STOPPED' && !willResume(agent);

export const mayPark = (agent: Agent): boolean =>
  isServing(agent) && activityOf(agent) === 'idle' && runOf(agent)?.live.backgroundTasks.length === 0;
