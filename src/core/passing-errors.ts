// Failures that pass. Whatever met one stays on record, and is tried again.
import { codeOf, messageOf, MusterError } from './errors.ts';
import { hostName, podOf } from './placement.ts';

/** The link to a host is down. It says nothing about what is running there. */
export class Unreachable extends MusterError {
  constructor(host: string, why: string) {
    super(
      'OperationError',
      podOf(host) ? `In cluster ${hostName(host)}, ${why}` : `Host ${host} cannot be reached: ${why}`,
    );
  }
}

/** For a `catch` that may pass over any failure but a lost link, after which the step has to be taken again. */
export function unlessUnreachable(error: unknown): null {
  if (error instanceof Unreachable) throw error;
  return null;
}

/** The database could not be written. */
export class DiskFull extends MusterError {
  constructor(message: string) {
    super('ResourceError', message);
  }
}

export const isDiskFull = (error: unknown): boolean =>
  error instanceof DiskFull || codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';

/** `config.json` cannot be used as it is now. It may be in the middle of a save. */
export class BrokenSettings extends MusterError {
  constructor(message: string, details?: Record<string, unknown>) {
    super('ValidationError', message, details);
  }
}

/** A checkout is half updated and could not be put back yet. */
export class UnfinishedUpdate extends MusterError {
  constructor(path: string, record: string, cause: unknown) {
    super(
      'OperationError',
      `Muster's update of ${path} was cut short, and it has not put the files back yet. Commit nothing there until it has. ` +
        `(If you mend that folder yourself, remove ${record}.) ${messageOf(cause)}`,
    );
  }
}

export const mayBeHalfDone = (error: unknown): boolean =>
  error instanceof UnfinishedUpdate || error instanceof Unreachable;

/** A forge takes no more requests before `until`. */
export class RateLimited extends MusterError {
  constructor(
    message: string,
    readonly until: number,
  ) {
    super('ResourceError', message);
  }
}
