import { useState } from 'preact/hooks';
import type { LineComment } from '../../src/core/submission/submission.ts';
import { useAction } from '../lib/hooks.ts';
import type { DiffLine, FileChange } from '../lib/patch.ts';
import { ActionButton, Problem } from '../parts/basics.tsx';
import { Visible } from '../parts/text.tsx';

const LINES_AT_ONCE = 1500;
const SIGNS = { added: '+', removed: '−', same: ' ', gap: ' ' };

interface Commenting {
  comments: LineComment[];
  /** Null removes the line's comment. */
  onComment: (line: number, comment: string | null) => void;
}

export const Counts = ({ additions, deletions }: Pick<FileChange, 'additions' | 'deletions'>) => (
  <span class="counts">
    {additions > 0 && <ins>+{additions.toLocaleString('en-US')}</ins>}{' '}
    {deletions > 0 && <del>−{deletions.toLocaleString('en-US')}</del>}
  </span>
);

function Line({ line: { kind, text, number }, comments, onComment }: Commenting & { line: DiffLine }) {
  const comment = comments.find(({ line }) => line === number)?.comment;
  return (
    <>
      <div class={`row ${kind}`}>
        {number === null ? (
          <span />
        ) : (
          <button aria-label={`Comment on line ${number}`} onClick={() => onComment(number, comment ?? '')}>
            {number}
          </button>
        )}
        <span>
          {SIGNS[kind]}
          <Visible text={text} />
        </span>
      </div>
      {number !== null && comment !== undefined && (
        <div class="comment">
          <textarea
            ref={(box) => {
              if (comment === '' && document.activeElement?.closest('.row')) box?.focus();
            }}
            rows={2}
            maxLength={2000}
            aria-label={`Your comment on line ${number}`}
            placeholder="It is sent with “Request changes”"
            value={comment}
            onInput={(event) => onComment(number, event.currentTarget.value)}
          />
          <button class="plain" onClick={() => onComment(number, null)}>
            Remove
          </button>
        </div>
      )}
    </>
  );
}

interface FileDiffProps extends Commenting {
  id: string;
  file: FileChange;
  startsOpen: boolean;
  read: () => Promise<FileChange | undefined>;
}

export function FileDiff({ id, file, startsOpen, read, ...commenting }: FileDiffProps) {
  const [isOpen, setOpen] = useState(startsOpen || commenting.comments.length > 0);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const [fetched, setFetched] = useState<FileChange>();
  const action = useAction();
  const { lines } = fetched ?? file;
  const readLines = async () => {
    const whole = await read();
    if (!whole?.lines) throw new Error('It is too large to show. Look at it in git.');
    setFetched(whole);
  };
  return (
    <details class="card file" id={id} open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span class="grow">
          <Visible text={file.from ? `${file.from} → ${file.path}` : file.path} />
        </span>
        {file.tags.map((tag) => (
          <span class="tag">{tag}</span>
        ))}
        <Counts {...file} />
      </summary>
      {isOpen && (
        <div class="lines">
          {lines?.slice(0, limit).map((line) => (
            <Line line={line} {...commenting} />
          ))}
          {lines && lines.length > limit && (
            <button class="plain" onClick={() => setLimit(limit * 4)}>
              Show more of its {lines.length.toLocaleString('en-US')} lines
            </button>
          )}
          {!lines && (
            <ActionButton action={action} kind="plain" work={readLines}>
              Load this file’s changes
            </ActionButton>
          )}
          <Problem text={action.error} />
        </div>
      )}
    </details>
  );
}
