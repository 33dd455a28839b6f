// Backlog.md: one file for each task, with its fields in YAML front matter.
import { posix } from 'node:path';
import { parseDocument } from 'yaml';
import type { Draft, DraftList } from '../draft.ts';
import { backlogName } from '../names.ts';
import { lineIn, linesIn, rowOf, textIn, valueIn, type Row } from '../records.ts';
import type { TextFile, Warn } from '../source.ts';

const FRONT_MATTER = /^(?:(?:# [^\n]*|[^\S\n]*)\n){0,9}---[^\S\n]*\n([^]{0,100000}?)\n---[^\S\n]*(?:\n|$)/;

export function isBacklogTask({ path, text }: TextFile): boolean {
  const head = FRONT_MATTER.exec(text)?.[1] ?? '';
  if (!/^id ?:/im.test(head) || /^task_/i.test(posix.basename(path))) return false;
  return backlogName(path) !== undefined || (/^title ?:/im.test(head) && /^status ?:/im.test(head));
}

export function readBacklog(files: readonly TextFile[], warn: Warn): DraftList {
  const drafts = files.flatMap((file) => {
    if (isBacklogTask(file)) return draftOf(file, warn);
    warn(file, 'it has no front matter with an id, so it was skipped.');
    return [];
  });
  const byKey = new Map(drafts.toReversed().map(({ id }) => [keyOf(id ?? ''), id]));
  const resolve = (id: string) => byKey.get(keyOf(id)) ?? id;
  return {
    path: posix.dirname(files[0]?.path ?? '').replace(/\/(?:tasks|drafts|completed)$/i, ''),
    name: null,
    drafts: drafts.map(({ dependsOn, parent, ...draft }) => ({
      ...draft,
      dependsOn: dependsOn?.map(resolve),
      parent: parent && resolve(parent),
    })),
  };
}

/** A project can change its prefix and its zero padding, and older references keep the old ones. */
const keyOf = (id: string): string =>
  id
    .toLowerCase()
    .replace(/^(?!draft-)[a-z]+-/, '')
    .replaceAll(/(?<!\d)0+(?=\d)/g, '');

function draftOf({ path, text }: TextFile, warn: Warn): Draft {
  const [whole = '', head = ''] = FRONT_MATTER.exec(text) ?? [];
  const { row, isDamaged } = rowIn(head);
  const place = { path };
  if (isDamaged) warn(place, 'its front matter is not valid YAML, so some fields may be missing.');
  const folder = posix.basename(posix.dirname(path)).toLowerCase();
  const status = folder === 'drafts' ? 'draft' : (row.status ?? (isDamaged ? 'invalid YAML' : undefined));
  return {
    ...place,
    id: lineIn(row.id) ?? backlogName(path)?.id ?? null,
    title: lineIn(
      typeof row.title === 'string' ? row.title : (/^title:(.*)$/im.exec(head)?.[1] ?? backlogName(path)?.title),
    ),
    description: textIn(text.slice(whole.length)),
    status: valueIn(place, status),
    priority: valueIn(place, row.priority),
    assignee: linesIn(row.assignee)[0]?.replace(/^@/, ''),
    dependsOn: linesIn(row.dependencies).flatMap((ids) => ids.split(/, ?/)),
    parent: lineIn(row.parenttaskid ?? row.parent) ?? undefined,
  };
}

function rowIn(yaml: string): { row: Row; isDamaged: boolean } {
  try {
    // The failsafe schema keeps an id such as 1.10 as text.
    const document = parseDocument(yaml, { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
    // Backlog.md itself accepts "assignee: @name", which YAML does not.
    const isDamaged = document.errors.some(({ code }) => code !== 'BAD_SCALAR_START');
    return { row: rowOf(document.toJS({ maxAliasCount: 0 })), isDamaged };
  } catch {
    return { row: {}, isDamaged: true };
  }
}
