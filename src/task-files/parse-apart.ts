import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { MusterError, type ErrorType } from '../core/errors.ts';
import type { parseTaskFiles } from './parse.ts';

type Parsed = ReturnType<typeof parseTaskFiles>;

/** A large import takes seconds to parse, during which the daemon has to go on serving agents. */
export async function parseApart(files: Parameters<typeof parseTaskFiles>[0]): Promise<Parsed> {
  // The build puts worker.ts beside the daemon, under this name.
  const worker = new Worker(new URL('task-parser.js', import.meta.url), { workerData: files });
  const [reply] = (await once(worker, 'message')) as [{ parsed: Parsed } | { type: ErrorType; message: string }];
  if ('parsed' in reply) return reply.parsed;
  throw new MusterError(reply.type, reply.message);
}
