// The way in from a running program. The engine provides it, and a program's adapter calls it.
import type { Agent } from '../core/agent/agent.ts';
import type { NumberedReport } from '../core/agent/report.ts';
import type { Request } from '../core/agent/request.ts';
import type { Control } from '../core/agent/run.ts';
import type { AgentName } from '../core/names.ts';

export interface Reporter {
  /** The secret of one launch. */
  runId: string;
  /** The highest instance speaks for the run. */
  instance: number;
}

export interface Submit {
  id: string;
  type: 'submit';
  text: string;
  steer: boolean;
  /** It is not the user's word. */
  framed: boolean;
  /** What is left of the budget, for the program to hold to if the daemon goes away. */
  allowanceUsd: number | undefined;
}

export interface Poll {
  signal: AbortSignal;
  waitMs: number;
}

export interface TeamToolCall {
  /** Repeating it repeats no change. */
  callId: string;
  name: string;
  input: unknown;
}

export interface TeamToolResult {
  text: string;
  isError: boolean;
}

/** Null tells a reporter that its run is over, or that another has replaced it. */
export interface ProgramLink {
  /** Gives the number of the last report that is on record. Reports may come any number of times. */
  report(from: Reporter, translate: (agent: Agent) => NumberedReport[]): number | null;
  /** Waits for commands other than the `known` ones. A command is offered until a report settles it. */
  commands(from: Reporter, known: string[], poll: Poll): Promise<(Submit | Control)[] | null>;
  /** Waits until the request has an answer or is settled. Undefined if neither has happened yet. */
  answered(from: Reporter, requestId: string, poll: Poll): Promise<Request | undefined | null>;
  /** The other agent whose conversation this is, if any. */
  ownerOf(from: Reporter, conversationId: string): { name: AgentName | null } | null;
  useTool(from: Reporter, call: TeamToolCall): Promise<TeamToolResult> | null;
}
