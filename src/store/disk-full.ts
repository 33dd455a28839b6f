import { codeOf, MusterError } from '../core/errors.ts';

/** The database could not be written. The same write may succeed later. */
export class DiskFull extends MusterError {
  constructor(message: string) {
    super('ResourceError', message);
  }
}

export const isDiskFull = (error: unknown): boolean =>
  error instanceof DiskFull || codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
