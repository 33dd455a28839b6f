// The views run in a browser's tab and in a chat. This is all that differs between the two.
import type { Outcome } from '../../src/core/outcome.ts';
import type { StateUpdate } from '../../src/operations/page/state.ts';

export type Connection = 'connecting' | 'live' | 'reconnecting' | 'refused';
export type Stop = () => void;

export interface Shell {
  isChat: boolean;
  /** One attempt. It throws if no outcome came back. */
  send(name: string, input: object, callId: string): Promise<Outcome>;
  followTeam(onUpdate: (update: StateUpdate) => void, onLoss: (connection: Connection) => void): Stop;
  followScreen(agentName: string, onScreen: (screen: string | null) => void): Stop;
  /** Shows the page at an address such as "#/tasks". */
  go(address: string): void;
  /** The daemon is of another build than this page. */
  onUpgrade(): void;
}

export let shell: Shell;

export function setShell(chosen: Shell): void {
  shell = chosen;
}

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
