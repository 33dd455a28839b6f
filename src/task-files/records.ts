// Values from JSON and YAML, whose shape nobody has checked.
import { isRecord } from '../core/checked-input.ts';
import { oneLine } from '../core/text.ts';
import type { Place } from './source.ts';
import type { Value } from './values.ts';

export type Row = Partial<Record<string, unknown>>;

/** Its keys are in lower case and without underscores. It is empty for anything but an object. */
export const rowOf = (value: unknown): Row =>
  isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key.toLowerCase().replaceAll('_', ''), each]))
    : {};

export function textIn(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value.replaceAll(/\p{Cs}/gu, '\ufffd').trim() : JSON.stringify(value);
}

export const lineIn = (value: unknown): string | null => oneLine(textIn(value)) || null;

export const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : textIn(value) ? [value] : []);

export const linesIn = (value: unknown): string[] => listIn(value).flatMap((each) => lineIn(each) ?? []);

export function valueIn(place: Place, value: unknown): Value | undefined {
  const text = lineIn(value);
  return text ? { ...place, text } : undefined;
}

/** A description made of a lead and of parts under headings. Empty parts are left out. */
export function describe(lead: unknown, parts: Record<string, unknown>): string {
  const sections = Object.entries(parts).map(([heading, part]) => {
    const text = listIn(part).map(textIn).join('\n');
    return text && `## ${heading}\n\n${text}`;
  });
  return [textIn(lead), ...sections].filter(Boolean).join('\n\n');
}
