import type { AgentId } from '../names.ts';
import type { Elicitation, LiveState } from './run.ts';

export interface Question {
  question: string;
  header?: string;
  options: { label: string; description?: string }[];
  multiSelect?: boolean;
  /** A field of an MCP server's form that may be left out. */
  optional?: boolean;
}

interface ToolUse {
  tool: string;
  input: unknown;
  /** The rules that the program offers for not being asked again. */
  suggestions: unknown[];
}

export type RequestSubject =
  | ({ kind: 'permission' } & ToolUse)
  | ({ kind: 'question'; questions: Question[] } & ToolUse)
  | ({ kind: 'plan'; plan: string } & ToolUse)
  | { kind: 'dialog'; text: string; options: string[] };

export type Answer =
  | { type: 'allow'; remember: boolean }
  | { type: 'deny'; reason: string | null }
  | { type: 'answers'; answers: Record<string, string> }
  | { type: 'option'; label: string };

export interface Request {
  id: string;
  agentId: AgentId;
  summary: string;
  subject: RequestSubject;
  /** Set for a dialog of a program that has started. It is answered on the screen, as start-up dialogs are. */
  onScreen?: { elicitation?: Elicitation };
  openedAt: number;
  /** A caller's answer. It has taken effect only once the request is settled as `answered`. */
  answer: Answer | null;
  settled: 'answered' | 'elsewhere' | 'agent_ended' | null;
}

/** A server's questions can look alike on the screen, and the oldest that it has open is the one shown. */
export function hasLeftScreen({ onScreen }: Request, { live }: { live: LiveState }): boolean {
  if (!onScreen) return false;
  const { elicitation } = onScreen;
  if (!live.dialog || !elicitation) return !live.dialog;
  const shown = live.elicitations?.find(({ server }) => server === elicitation.server);
  return shown?.message !== elicitation.message || shown.url !== elicitation.url;
}

export type ScreenRequest = Pick<Request, 'subject' | 'summary' | 'onScreen'>;

export const isAnsweredOnScreen = ({ subject, onScreen }: Request): boolean =>
  subject.kind === 'dialog' || onScreen !== undefined;
