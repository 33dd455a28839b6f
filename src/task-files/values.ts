import type { Priority, TaskId, TaskStatus } from '../core/task/task.ts';
import { startOf } from '../core/text.ts';
import { plainText } from './markdown.ts';
import { taskId } from './names.ts';
import type { Place, Warn } from './source.ts';

/** A field's text as it was written. */
export interface Value extends Place {
  text: string;
}

const byWord = <Meaning extends string>(words: Record<Meaning, string>) =>
  new Map(
    (Object.keys(words) as Meaning[]).flatMap((meaning) => words[meaning].split(' ').map((word) => [word, meaning])),
  );

const STATUS_WORDS = byWord<TaskStatus>({
  NOT_STARTED: 'notstarted todo open pending backlog planned ready new',
  IN_PROGRESS: 'inprogress started doing wip ongoing active',
  REVIEW: 'review inreview needsreview underreview readyforreview',
  BLOCKED: 'blocked onhold',
  COMPLETE: 'complete completed done finished',
  CANCELLED: 'cancelled canceled wontdo dropped',
});
/** Where a status is expected, these are one. At the end of a title they are ordinary words. */
const FIELD_WORDS = byWord<'REVIEW' | 'COMPLETE' | 'CANCELLED'>({
  REVIEW: 'reviewready',
  COMPLETE: 'closed resolved',
  CANCELLED: 'skipped wontfix notplanned duplicate',
});
const PUT_OFF = /^(?:deferred|drafts?|postponed|paused|someday|later|icebox|pinned)$/;
const PRIORITY_WORDS = byWord<Priority>({ HIGH: 'high critical urgent', MEDIUM: 'medium med normal', LOW: 'low' });

const REMARK = / ?[([,;]| \p{Pd} |[–—]/u;
const STATUS_REMARK = new RegExp(String.raw`${REMARK.source}|\p{So}| \*\*`, 'u');
const NOTHING = /^(?:none|nothing|nobody|noone|unassigned|notassigned|na|tbd|null|)$/;
export const DONE_MARK = /^(?:\[x\]|[✅✔✓☑]\ufe0f?)/iu;

export const lettersOf = (text: string): string => text.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, '');

const withoutRemark = (text: string): string => text.split(REMARK).find((part) => lettersOf(part) !== '') ?? '';
const wordOf = (text: string): string => lettersOf(withoutRemark(text.replaceAll(/:[a-z_]{1,30}:/g, '')));
export const quote = (text: string): string => JSON.stringify(startOf(text, 60));

export const statusNamed = (text: string): TaskStatus | undefined => STATUS_WORDS.get(lettersOf(text));
export const priorityNamed = (text: string): Priority | undefined =>
  PRIORITY_WORDS.get(lettersOf(text).replace('priority', ''));

export const isPutOff = (text: string): boolean => PUT_OFF.test(lettersOf(text));

/** The status that a field gives, whatever remark follows it. */
export function statusIn(text: string): TaskStatus | 'put off' | undefined {
  if (text !== '' && text.replace(DONE_MARK, '') === '') return 'COMPLETE';
  const first = wordOf(text.split(STATUS_REMARK).find((part) => wordOf(part) !== '') ?? '');
  return (
    statusNamed(wordOf(text)) ??
    statusNamed(first) ??
    FIELD_WORDS.get(first) ??
    (isPutOff(first) ? 'put off' : undefined)
  );
}

export const priorityIn = (text: string): Priority | undefined => priorityNamed(wordOf(text));

/** P0 to P4, as beads and many labels have them. */
export const priorityOfRank = (rank: string): Priority | undefined =>
  (['HIGH', 'HIGH', 'MEDIUM', 'LOW', 'LOW'] as const)[Number(/^p?(\d)$/i.exec(rank)?.[1])];

/** A name in double quotes is taken exactly. */
export function assigneeOf(text: string): string | null {
  const exact = jsonString(text);
  if (exact !== null) return exact;
  const name = withoutRemark(plainText(text));
  if (NOTHING.test(lettersOf(name))) return null;
  return /[\p{L}\p{N}](?:.*[\p{L}\p{N}])?(?:(?!\ufe0f)\p{M})*/u.exec(name)?.[0] ?? null;
}

function jsonString(text: string): string | null {
  try {
    return text.startsWith('"') ? String(JSON.parse(text)) : null;
  } catch {
    return null;
  }
}

const ID = String.raw`tasks?[ _\p{Pd}]?#?`;
const LISTED = String.raw`(?<=\d)(?:, ?|,? and | ?[&/+] ?)#?(?=\d+(?:$|[,;)&/+]|\.(?!\d)| and | [(&/+]|\p{Pd}\d))`;
const REFERENCE = new RegExp(
  String.raw`(?:(?<![\p{L}\p{N}])${ID}|^#?(?=\d+(?:$|[,;\p{Pd}]| and | \())|${LISTED})(\d{1,15})(?!\d)` +
    String.raw`(?:(?:\p{Pd}|\.{2,3}| through | to )(?:${ID})?(\d{1,15}))?`,
  'giu',
);

/** More than a task may depend on, so that a mistyped range is noticed without being written out. */
export const MOST_REFERENCES = 1000;

/** The ids among free text, with lists ("Tasks 1, 2 and 3") and ranges ("TASK_1-3") written out. */
export function idsOf(value: Value, warn: Warn): TaskId[] {
  const text = value.text.replaceAll(/\]\([^()]*\)/g, '').replaceAll(/[*`\\[\]]/g, '');
  const ids = new Set<TaskId>();
  let previousEnd = 0;
  for (const { 0: whole, 1: first = '', 2: last = first, index } of text.matchAll(REFERENCE)) {
    if (!/task/i.test(whole) && index !== previousEnd) continue;
    previousEnd = index + whole.length;
    const count = Number(last) - Number(first) + 1;
    if (count < 1) warn(value, `the range ${quote(whole)} runs backwards, so only its first task counts.`);
    ids.add(taskId(first));
    for (let step = 1; step < count && ids.size <= MOST_REFERENCES; step++) ids.add(taskId(Number(first) + step));
    if (ids.size <= MOST_REFERENCES) continue;
    warn(value, `this names over ${MOST_REFERENCES} tasks, and the rest were skipped. Check the numbers.`);
    break;
  }
  if (ids.size > 0 && NOTHING.test(wordOf(text))) {
    warn(value, `${quote(value.text)} was read as none. If those tasks count, list only them.`);
    return [];
  }
  return [...ids];
}

export const meansNothing = (text: string): boolean => NOTHING.test(wordOf(text));
