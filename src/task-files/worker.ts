import { parentPort, workerData } from 'node:worker_threads';
import { MusterError } from '../core/errors.ts';
import { parseTaskFiles } from './parse.ts';

const files = (workerData as { path: string; bytes: Uint8Array }[]).map(({ path, bytes }) => ({
  path,
  bytes: Buffer.from(bytes),
}));
try {
  parentPort?.postMessage({ parsed: parseTaskFiles(files) });
} catch (error) {
  if (!(error instanceof MusterError)) throw error;
  parentPort?.postMessage({ type: error.type, message: error.message });
}
