import { diffArrays } from 'diff';
import { useMemo } from 'preact/hooks';
import { Visible } from './text.tsx';

const DIFF_MS = 200;
const LINE_CLASSES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

/** Neighbours of one kind share an element, which keeps a long diff light. */
function Lines({ lines }: { lines: string[] }) {
  const runs: { kind: string | undefined; lines: string[] }[] = [];
  for (const line of lines) {
    const kind = LINE_CLASSES[line.charAt(0)];
    const last = runs.at(-1);
    if (last && last.kind === kind) last.lines.push(line);
    else runs.push({ kind, lines: [line] });
  }
  return (
    <div class="diff">
      {runs.map((run) => (
        <div class={run.kind}>
          <Visible text={run.lines.join('\n')} />
        </div>
      ))}
    </div>
  );
}

function editLines(before: string, after: string): string[] {
  const [old = [], next = []] = [before, after].map((text) => (text === '' ? [] : text.split('\n')));
  const parts = diffArrays(old, next, { timeout: DIFF_MS }) ?? [
    { value: old, removed: true, added: false },
    { value: next, removed: false, added: true },
  ];
  return parts.flatMap(({ value, added, removed }) =>
    value.map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`),
  );
}

export const EditDiff = ({ before, after }: { before: string; after: string }) =>
  useMemo(() => <Lines lines={editLines(before, after)} />, [before, after]);

function FileDiff({ patch }: { patch: string }) {
  const [header = '', ...lines] = patch.replace(/\n$/, '').split('\n');
  const name = /^diff --git a\/(.+) b\/\1$/.exec(header)?.[1] ?? header.replace('diff --git ', '');
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  const shown = lines.filter(
    (line, index) => (firstHunk >= 0 && index >= firstHunk) || !/^(index|---|\+\+\+) /.test(line),
  );
  return (
    <details class="card file" open>
      <summary>
        <Visible text={name} />
      </summary>
      <Lines lines={shown} />
    </details>
  );
}

export const Patch = ({ text }: { text: string }) =>
  useMemo(
    () => (
      <>
        {text
          .split(/(?<=\n)(?=diff --git )/)
          .filter(Boolean)
          .map((patch) => (
            <FileDiff patch={patch} />
          ))}
      </>
    ),
    [text],
  );
