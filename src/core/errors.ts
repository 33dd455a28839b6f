export type ErrorType = 'ValidationError' | 'SecurityError' | 'ResourceError' | 'OperationError' | 'TimeoutError';

/** A failure that we expect. Its message names the cause and the next step; `details` join the result. */
export class MusterError extends Error {
  constructor(
    readonly type: ErrorType,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
    this.name = type;
  }
}

const errorOf = (type: ErrorType) => (message: string, details?: Record<string, unknown>) =>
  new MusterError(type, message, details);

export const validationError = errorOf('ValidationError');
export const securityError = errorOf('SecurityError');
export const resourceError = errorOf('ResourceError');
export const operationError = errorOf('OperationError');
export const timeoutError = errorOf('TimeoutError');

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` that Node and SQLite put on their errors. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
