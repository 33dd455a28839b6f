import { validationError, type MusterError } from '../core/errors.ts';
import { startOf } from '../core/text.ts';
import type { Import } from '../ports/task-lists.ts';
import { assemble } from './assemble.ts';
import { readLists } from './formats.ts';
import { checkSizes, checkTaskCount } from './limits.ts';
import { FORMAT_NAMES } from './names.ts';
import { placeName, someOf, type TaskFile, type Warn } from './source.ts';

const WARNING_CHARACTERS = 600;

export function parseTaskFiles(files: readonly TaskFile[]): Import {
  checkSizes(files.map(({ path, bytes }) => ({ path, size: bytes.length })));
  const faults: MusterError[] = [];
  const readers: string[] = [];
  const judged: string[] = [];
  const warnIn =
    (warnings: string[]): Warn =>
    (place, text) =>
      void warnings.push(`${placeName(place)}: ${startOf(text, WARNING_CHARACTERS)}`);
  const reading = readLists(files, warnIn(readers), (fault) => faults.push(fault));
  checkTaskCount(reading?.lists.reduce((count, { drafts }) => count + drafts.length, 0) ?? 0);
  const lists = (reading?.lists ?? [])
    .map(({ drafts, ...list }) => ({
      ...list,
      file: drafts[0]?.path ?? list.path,
      tasks: assemble(drafts, warnIn(judged)),
    }))
    .filter(({ tasks }) => tasks.length > 0);
  const skipped = faults.map(({ message }) => `${message} The file was skipped.`);
  // A result shows only the first warnings, so those about a task come before those about a note.
  const warnings = [...skipped, ...judged, ...readers];
  if (reading && lists.length > 0) return { format: reading.format, lists, warnings };
  if (faults[0] && files.length === 1) throw faults[0];
  const paths = someOf(files.map(({ path }) => path));
  const cause = faults[0]?.message ?? warnings[0] ?? '';
  throw validationError(`No task was found in ${paths}. Muster reads ${FORMAT_NAMES}. ${cause}`.trim());
}
