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

export type Tone = 'idle' | 'working' | 'waiting' | 'failed' | 'off';

const TONES: Record<string, Tone> = {
  idle: 'idle',
  working: 'working',
  starting: 'working',
  clearing: 'working',
  'needs input': 'waiting',
  paused: 'waiting',
  held: 'waiting',
  error: 'failed',
  unknown: 'failed',
};

/** What colour these `stateWords` have in a tab, at the command line and on the dashboard. */
export function toneOf(words: string, openRequests = 0): Tone {
  const tone = TONES[words] ?? 'off';
  return openRequests > 0 && tone !== 'failed' ? 'waiting' : tone;
}
