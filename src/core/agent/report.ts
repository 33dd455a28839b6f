import type { AgentName } from '../names.ts';
import type { HoldReason } from './hold.ts';
import type { SwitchedOptions } from './options.ts';
import type { RequestSubject } from './request.ts';
import type { LiveState } from './run.ts';

export type TakenPrompt = { commandId: string } | { source: 'person' | 'background'; text: string };

export type TurnEnd =
  | { outcome: 'answered' | 'interrupted'; answer: string }
  /** `holdReason` is set if every later turn would fail in the same way. */
  | { outcome: 'failed'; answer: string; error: string; holdReason: HoldReason | null };

export interface ConversationReport {
  conversationId: string;
  transcriptPath: string;
  folder: string | null;
  /** The other agent whose conversation this is. The engine fills it in. */
  owner?: AgentName;
}

/** What a running program tells Muster, in words that are the same for every program. */
export type Report =
  | ({ type: 'hello' | 'conversation' } & ConversationReport)
  | { type: 'no_tools'; reason: string }
  | { type: 'live'; state: LiveState }
  /** With `isUnasked`, the program has taken up by itself a turn that Muster has reported as failed. */
  | { type: 'taken'; prompts: TakenPrompt[]; isUnasked: boolean }
  | { type: 'refused'; commandId: string; reason: string; paused: boolean }
  | { type: 'turn_ended'; end: TurnEnd }
  /** For a probe that failed, `holdReason` is null if the error is none that holds, and left out if it is not known. */
  | { type: 'command_done'; commandId: string; error: string | null; holdReason?: HoldReason | null }
  | { type: 'request_opened'; requestId: string; subject: RequestSubject; summary: string }
  | { type: 'request_closed'; requestId: string; answered: boolean }
  | { type: 'file_used'; path: string }
  /** `kept` is what the conversation's next process should start with. */
  | { type: 'switched'; mode?: string; kept: SwitchedOptions }
  | { type: 'usage'; addedUsd: number; contextPercent: number | null; limitResetsAt: number | null }
  | { type: 'exiting'; byPerson: boolean | null; heldCommandIds: string[] }
  | { type: 'paused' | 'person_typed' | 'progress' };

export type NumberedReport = Report & { seq: number; at: number };
