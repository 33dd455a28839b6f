import type { Readable } from 'node:stream';

const NEWLINE = 0x0a;

/** Calls `onLine` for each line of the stream, or `onOverflow` once and no more if a line passes the limit. */
export function readLines(
  stream: Readable,
  onLine: (line: string) => void,
  limit?: { bytes: number; onOverflow(): void },
): void {
  let pending: Buffer[] = [];
  let size = 0;
  stream.on('data', function onData(chunk: Buffer) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const line = Buffer.concat([...pending, chunk.subarray(start, end)]).toString();
      pending = [];
      size = 0;
      onLine(line);
    }
    pending.push(chunk.subarray(start));
    size += chunk.length - start;
    if (!limit || size <= limit.bytes) return;
    stream.off('data', onData);
    limit.onOverflow();
  });
}
