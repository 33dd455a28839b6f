const splitsPair = (text: string, index: number): boolean =>
  /^[\ud800-\udbff][\udc00-\udfff]$/.test(text.slice(index - 1, index + 1));

/** At most `length` characters of the text, ending in an ellipsis if it was cut. */
export function startOf(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - (splitsPair(text, length - 1) ? 2 : 1))}…`;
}

export function endOf(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.length - length + 1;
  return `…${text.slice(splitsPair(text, start) ? start + 1 : start)}`;
}

export const oneLine = (text: string): string => text.replaceAll(/\s+/g, ' ').trim();

export interface Page<Content> {
  content: Content;
  nextOffset: number | null;
}

/** The text from `offset` that fits in `budget` characters once written as JSON. It always makes progress. */
export function pageOfText(text: string, offset: number, budget: number): Page<string> {
  let length = Math.max(budget, 2);
  for (;;) {
    const end = Math.min(offset + length, text.length);
    const content = text.slice(offset, splitsPair(text, end) ? end - 1 : end);
    const size = JSON.stringify(content).length - 2;
    if (size <= budget || length <= 2)
      return { content, nextOffset: end < text.length ? offset + content.length : null };
    length = Math.max(2, Math.floor((content.length * budget) / size));
  }
}

/** The items from `offset` whose views fit in `budget` characters of JSON, and always at least one. */
export function pageOfList<Item, View>(
  items: readonly Item[],
  offset: number,
  budget: number,
  view: (item: Item, index: number) => View,
): Page<View[]> {
  const content: View[] = [];
  let size = '['.length;
  for (const item of items.slice(offset)) {
    const shown = view(item, content.length);
    size += JSON.stringify(shown).length + 1;
    if (size > budget && content.length > 0) return { content, nextOffset: offset + content.length };
    content.push(shown);
  }
  return { content, nextOffset: null };
}

const CONTROL_PICTURES = 0x2400;

/** Control characters other than tab, LF and CR could drive a terminal, so they are shown instead. */
export const showControls = (text: string): string =>
  text.replaceAll(/[^\P{Cc}\t\n\r]/gu, (control) => {
    const code = control.charCodeAt(0);
    if (code < 0x20) return String.fromCharCode(CONTROL_PICTURES + code);
    return code === 0x7f ? '␡' : `<U+00${code.toString(16).toUpperCase()}>`;
  });

/** A span of time, such as 45s, 3m or 1h 58m. */
export function briefDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit)) as [
    number,
    number,
    number,
  ];
  const [large, small] = days > 0 ? [`${days}d`, `${hours % 24}h`] : [`${hours}h`, `${minutes % 60}m`];
  return small.startsWith('0') ? large : `${large} ${small}`;
}

export const isoTime = (time: number): string => new Date(time).toISOString();

export const inDollars = (usd: number): number => Math.round(usd * 10_000) / 10_000;

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

/** Marks every line as someone else's words. */
export const quotedLines = (text: string): string => text.replaceAll(/^/gm, '> ');

/** Breaks lines between words where it can. */
export function rowsOf(text: string, columns: number): string[] {
  const row = new RegExp(`[^]{1,${columns - 1}}(?: |$)|[^]{1,${columns}}`, 'gu');
  return text.split('\n').flatMap((line) => line.replaceAll('\t', '  ').match(row) ?? '');
}
