import { MusterError } from '../../src/core/errors.ts';

/** The expected error that the action throws, written as "Type: message". */
export function refusalOf(action: () => unknown): string {
  try {
    action();
  } catch (error) {
    if (error instanceof MusterError) return `${error.type}: ${error.message}`;
    throw error;
  }
  throw new Error('It was accepted');
}
