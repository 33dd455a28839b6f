import type { Place, TextFile, Warn } from './source.ts';

export interface Placed {
  place: Place;
  value: unknown;
}

/** By its name, unless it holds an array, or since its first two lines are each an object. */
export function isJsonLines({ path, text }: TextFile): boolean {
  const start = text.trimStart();
  return (/\.(?:jsonl|ndjson)$/i.test(path) && !start.startsWith('[')) || /^\{".*\}\s*\n\{"/.test(start);
}

export const jsonLinesOf = ({ path, text }: TextFile, warn: Warn): Placed[] =>
  text.split('\n').flatMap((source, index) => {
    const place = { path, line: index + 1 };
    try {
      return source.trim() ? { place, value: JSON.parse(source) as unknown } : [];
    } catch {
      warn(place, 'this line is not valid JSON, so it was skipped.');
      return [];
    }
  });
