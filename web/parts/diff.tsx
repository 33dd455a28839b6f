import { diffArrays } from 'diff';
import { useMemo } from 'preact/hooks';
import { Visible } from './text.tsx';

const DIFF_MS = 200;

/** Text whose every line ends in CRLF is ordinary, and its line ends are not worth a mark each. */
export const isCrlf = (text: string): boolean => text.includes('\r\n') && !/(?<!\r)\n/.test(text);

function partsOf(before: string, after: string) {
  const [old = [], next = []] = [before, after].map((text) =>
    text === '' ? [] : text.split(isCrlf(text) ? '\r\n' : '\n'),
  );
  return (
    diffArrays(old, next, { timeout: DIFF_MS }) ?? [
      { value: old, removed: true, added: false },
      { value: next, removed: false, added: true },
    ]
  );
}

/** Neighbours of one kind share an element, which keeps a long edit light. */
export const EditDiff = ({ before, after }: { before: string; after: string }) =>
  useMemo(
    () => (
      <div class="diff">
        {partsOf(before, after).map(({ value, added, removed }) => (
          <div class={added ? 'added' : removed ? 'removed' : undefined}>
            <Visible text={value.map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`).join('\n')} />
          </div>
        ))}
      </div>
    ),
    [before, after],
  );
