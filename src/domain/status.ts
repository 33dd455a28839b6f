export const STATUSES = [
  'STARTING',
  'ACTIVE',
  'CONVERSATION_CLEARING',
  'CONVERSATION_CLEARED',
  'CONVERSATION_STARTING',
  'STOPPED',
  'ERROR',
  'UNKNOWN',
] as const;
export type Status = (typeof STATUSES)[number];

export type Activity = 'idle' | 'working' | 'needs_input' | 'paused' | 'held';

const NEXT: Record<Status, readonly Status[]> = {
  STARTING: ['ACTIVE', 'STOPPED', 'ERROR', 'CONVERSATION_CLEARING', 'UNKNOWN'],
  ACTIVE: ['STARTING', 'STOPPED', 'ERROR', 'CONVERSATION_CLEARING', 'UNKNOWN'],
  CONVERSATION_CLEARING: ['CONVERSATION_CLEARED', 'UNKNOWN'],
  CONVERSATION_CLEARED: ['CONVERSATION_STARTING', 'UNKNOWN'],
  CONVERSATION_STARTING: ['ACTIVE', 'STOPPED', 'ERROR', 'CONVERSATION_CLEARING', 'UNKNOWN'],
  STOPPED: ['STARTING', 'CONVERSATION_CLEARING', 'UNKNOWN'],
  ERROR: ['STARTING', 'STOPPED', 'CONVERSATION_CLEARING', 'UNKNOWN'],
  UNKNOWN: ['STARTING', 'STOPPED', 'ERROR', 'CONVERSATION_CLEARING'],
};

export const canMove = (from: Status, to: Status): boolean => from === to || NEXT[from].includes(to);

/** A move that the table lacks is a defect in Muster: callers' mistakes are refused before this. */
export function moveTo(agent: { status: Status }, status: Status): void {
  if (!canMove(agent.status, status)) throw new Error(`An agent cannot go from ${agent.status} to ${status}`);
  agent.status = status;
}

export const isStarting = (status: Status): boolean => status === 'STARTING' || status === 'CONVERSATION_STARTING';

export const isCleared = (status: Status): boolean =>
  status === 'CONVERSATION_CLEARING' || status === 'CONVERSATION_CLEARED';

/** The state as people read it: an active agent's activity, or else its status. */
export const stateWords = ({ status, activity }: { status: Status; activity: Activity | null }): string =>
  (activity ?? status).toLowerCase().replace('conversation_', '').replace('_', ' ');

export type Tone = 'ready' | 'busy' | 'waiting' | 'failed' | 'quiet';

/** What colour a state has in tabs and at the command line. */
export function toneOf(
  { status, activity }: { status: Status; activity: Activity | null },
  openRequests: number,
): Tone {
  if (status === 'ERROR' || status === 'UNKNOWN') return 'failed';
  if (activity === 'idle' || activity === 'working') return activity === 'idle' ? 'ready' : 'busy';
  return activity || openRequests > 0 ? 'waiting' : 'quiet';
}
