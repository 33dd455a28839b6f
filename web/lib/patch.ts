// A git patch as the review screen shows it.
import { parsePatch, type StructuredPatch } from 'diff';

export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'gap';
  text: string;
  /** In the file as it now is. */
  number: number | null;
}

export interface FileChange {
  path: string;
  /** The path that it was renamed from. */
  from: string | null;
  /** Such as "new" or "CRLF". */
  tags: string[];
  additions: number;
  deletions: number;
  /** Null until its changes have been read. */
  lines: DiffLine[] | null;
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same' };

const pathOf = (name: string | undefined): string | null => (!name || name === '/dev/null' ? null : name.slice(2));

/** How these lines end, if all end alike. */
function endingOf(lines: readonly string[]): 'CRLF' | 'LF' | 'mixed' | null {
  const count = lines.filter((line) => line.endsWith('\r')).length;
  if (lines.length === 0) return null;
  return count === 0 ? 'LF' : count === lines.length ? 'CRLF' : 'mixed';
}

function changeOf(patch: StructuredPatch): FileChange {
  const { hunks, oldMode, newMode } = patch;
  // A last line without a line end says nothing of how the others end.
  const ended = hunks.flatMap(({ lines }) => lines.filter((_, index) => !lines[index + 1]?.startsWith('\\')));
  const before = endingOf(ended.filter((line) => /^[- ]/.test(line)));
  const after = endingOf(ended.filter((line) => /^[+ ]/.test(line)));
  const lines = hunks.flatMap(({ newStart, lines: own }): DiffLine[] => {
    let number = newStart;
    const shown = own.map((line): DiffLine => {
      const kind = KINDS[line.charAt(0)] ?? 'gap';
      const isUsual = (kind === 'removed' ? before : after) === 'CRLF';
      const text = isUsual ? line.slice(1).replace(/\r$/, '') : line.slice(1);
      return { kind, text, number: kind === 'added' || kind === 'same' ? number++ : null };
    });
    return newStart > 1 ? [{ kind: 'gap', text: '⋯', number: null }, ...shown] : shown;
  });
  const tags = [
    patch.isCreate && 'new',
    patch.isDelete && 'deleted',
    patch.isRename && 'renamed',
    patch.isBinary && 'binary',
    oldMode && newMode && oldMode !== newMode && `mode ${oldMode} → ${newMode}`,
    patch.isCreate && newMode && { '100755': 'executable', '120000': 'link' }[newMode],
    before && after && before !== after ? `${before} → ${after}` : (after ?? before) === 'CRLF' && 'CRLF',
  ];
  return {
    path: pathOf(patch.newFileName) ?? pathOf(patch.oldFileName) ?? '',
    from: patch.isRename ? pathOf(patch.oldFileName) : null,
    tags: tags.filter((tag) => typeof tag === 'string'),
    additions: lines.filter(({ kind }) => kind === 'added').length,
    deletions: lines.filter(({ kind }) => kind === 'removed').length,
    lines,
  };
}

/** A listed file that the patch lacks is still shown, since it would land with the rest. */
export function changesIn(patch: string, listed: readonly Pick<FileChange, 'path' | 'additions' | 'deletions'>[]) {
  const parsed = patch === '' ? [] : parsePatch(patch).map(changeOf);
  const covered = new Set(parsed.flatMap(({ path, from }) => [path, from]));
  const unread = listed
    .filter(({ path }) => !covered.has(path))
    .map(({ path, additions, deletions }): FileChange => ({
      path,
      additions,
      deletions,
      from: null,
      tags: [],
      lines: null,
    }));
  return [...parsed, ...unread].toSorted((a, b) => a.path.localeCompare(b.path));
}
