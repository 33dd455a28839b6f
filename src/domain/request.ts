import type { AgentId } from './names.ts';

export interface Question {
  question: string;
  header?: string;
  options: { label: string; description?: string }[];
  multiSelect?: boolean;
}

interface ToolUse {
  tool: string;
  input: unknown;
  /** The rules that Claude Code offers for not being asked again. */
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
  openedAt: number;
  /** A caller's answer. It has taken effect only once the request is settled as `answered`. */
  answer: Answer | null;
  settled: 'answered' | 'elsewhere' | 'agent_ended' | null;
}
