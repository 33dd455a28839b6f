import type { NumberedEvent } from '../../../../bridge/wire.ts';
import type { Line } from './lines.ts';
import { RunReader } from './run-reader.ts';
import { Transcript } from './transcript.ts';

/** All that has been read of one run's log. */
export class Reading {
  readonly reader: RunReader;
  readonly transcript = new Transcript();
  unrecorded: NumberedEvent[] = [];

  constructor(readonly runId: string) {
    this.reader = new RunReader(runId);
  }

  add(lines: (Line | null)[]): void {
    for (const line of lines) {
      this.unrecorded.push(...this.reader.read(line));
      this.transcript.add(line);
    }
  }
}
