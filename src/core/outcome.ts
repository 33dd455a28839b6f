import { messageOf, MusterError, type ErrorType } from './errors.ts';
import { startOf } from './text.ts';

export interface Failure {
  success: false;
  error: string;
  error_type: ErrorType;
  agent_name?: string;
  execution_duration_ms: number;
}

export type Outcome<Result = object> = (({ success: true; execution_duration_ms: number } & Result) | Failure) & {
  /** What is wrong with Muster itself, such as a full disk. Left out when nothing is. */
  system_warnings?: string[];
};

export function failureOf(error: unknown, input: unknown, durationMs: number): Failure {
  const expected = error instanceof MusterError ? error : null;
  const name: unknown = typeof input === 'object' && input !== null ? Reflect.get(input, 'agent_name') : undefined;
  return {
    success: false,
    error:
      expected?.message ??
      `Muster failed unexpectedly: ${messageOf(error)}. daemon.log in its state folder has the details.`,
    error_type: expected?.type ?? 'OperationError',
    ...(typeof name === 'string' && { agent_name: startOf(name, 200) }),
    ...expected?.details,
    execution_duration_ms: durationMs,
  };
}
