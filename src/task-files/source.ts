import { validationError, type MusterError } from '../core/errors.ts';

export interface TaskFile {
  path: string;
  bytes: Buffer;
}

export interface Place {
  path: string;
  line: number;
}

export type Warn = (place: Place, text: string) => void;

export const placeName = ({ path, line }: Place): string => `${path}, line ${line}`;

export const faultAt = ({ path, line }: Place, cause: string): MusterError =>
  validationError(`${placeName({ path, line })}: ${cause}`, { path, line });
