import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { MusterError, type ErrorType } from '../core/errors.ts';
import type { Import } from '../ports/task-lists.ts';
import type { TaskFile } from './source.ts';

/** A large import takes seconds to parse, during which the daemon has to go on serving agents. */
export async function parseApart(files: readonly TaskFile[]): Promise<Import> {
  // The build puts worker.ts beside the daemon, under this name.
  const worker = new Worker(new URL('task-parser.js', import.meta.url), { workerData: files });
  const [reply] = (await once(worker, 'message')) as [{ parsed: Import } | { type: ErrorType; message: string }];
  if ('parsed' in reply) return reply.parsed;
  throw new MusterError(reply.type, reply.message);
}
