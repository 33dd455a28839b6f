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

export interface State {
  status: Status;
  activity: Activity | null;
}

export const needsSomeone = ({ status, activity }: State, openRequests: number): boolean =>
  openRequests > 0 ||
  status === 'ERROR' ||
  status === 'UNKNOWN' ||
  (activity !== null && activity !== 'idle' && activity !== 'working');

export const isStarting = (status: Status): boolean => status === 'STARTING' || status === 'CONVERSATION_STARTING';

export const isCleared = (status: Status): boolean =>
  status === 'CONVERSATION_CLEARING' || status === 'CONVERSATION_CLEARED';

/** The state as people read it: an active agent's activity, or else its status. */
export const stateWords = ({ status, activity }: State): string =>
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
  'in review': 'waiting',
  error: 'failed',
  unknown: 'failed',
};

/** What colour these `stateWords` have in a tab, at the command line and on the dashboard. */
export function toneOf(words: string, openRequests = 0): Tone {
  const tone = TONES[words] ?? 'off';
  return openRequests > 0 && tone !== 'failed' ? 'waiting' : tone;
}
