import { validationError, type MusterError } from '../core/errors.ts';

export interface TaskFile {
  path: string;
  bytes: Buffer;
}

export interface TextFile {
  path: string;
  text: string;
}

export interface Place {
  path: string;
  /** An entry of a JSON file has none. */
  line?: number | undefined;
}

export type Warn = (place: Place, text: string) => void;

export const placeName = ({ path, line }: Place): string => (line ? `${path}, line ${line}` : path);

export const faultAt = ({ path, line }: Place, cause: string): MusterError =>
  validationError(`${placeName({ path, line })}: ${cause}`, { path, line });

const NAMES_SHOWN = 10;

export function someOf(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return names.slice(0, NAMES_SHOWN).join(', ') + more;
}
