import { useMemo, useState } from 'preact/hooks';
import type { LineComment } from '../../src/core/submission/submission.ts';
import { counted } from '../../src/core/text.ts';
import { call } from '../lib/api.ts';
import { useDraft } from '../lib/drafts.ts';
import { useLoaded } from '../lib/hooks.ts';
import { changesIn, type FileChange } from '../lib/patch.ts';
import type { SessionState } from '../lib/team.ts';
import { Empty, Pending, Problem } from '../parts/basics.tsx';
import { Visible } from '../parts/text.tsx';
import { Counts, FileDiff } from './file-diff.tsx';
import { Failure, Verdict, type Which, type Work } from './verdict.tsx';

/** A longer file starts folded, as do all once this many lines are shown. */
const OPEN_LINES = { file: 400, all: 2000 };

/** A line's number means nothing in another revision. */
type Drafted = LineComment & { revision: string | undefined };

function FileList({ files }: { files: FileChange[] }) {
  const open = (index: number) => {
    const file = document.querySelector<HTMLDetailsElement>(`#file-${index}`);
    file?.setAttribute('open', '');
    file?.querySelector('summary')?.focus({ preventScroll: true });
    file?.scrollIntoView();
  };
  return (
    <nav class="card file-list" aria-label="Files">
      {files.map((file, index) => (
        <button class="plain" title={file.path} onClick={() => open(index)}>
          <span class="grow">
            <Visible text={file.path} />
          </span>
          <Counts {...file} />
        </button>
      ))}
    </nav>
  );
}

interface FilesProps {
  files: FileChange[];
  which: Which;
  revision: string;
  comments: LineComment[];
  setComments: (comments: LineComment[]) => void;
}

function Files({ files, which, revision, comments, setComments }: FilesProps) {
  let room = OPEN_LINES.all;
  const fits = ({ lines }: FileChange) =>
    lines !== null && lines.length <= OPEN_LINES.file && (room -= lines.length) >= 0;
  const read = async (path: string) => {
    const work = await call('read_work', { ...which, path });
    if (work.revision !== revision) throw new Error('The work has changed. Refresh to see it as it is now.');
    return changesIn(work.diff, work.files)[0];
  };
  const commentOn = (path: string) => (line: number, comment: string | null) => {
    const others = comments.filter((other) => other.path !== path || other.line !== line);
    setComments(comment === null ? others : [...others, { path, line, comment }]);
  };
  return (
    <div class="review">
      <FileList files={files} />
      <div class="stack">
        {files.map((file, index) => (
          <FileDiff
            key={`${revision} ${index}`}
            id={`file-${index}`}
            file={file}
            startsOpen={fits(file)}
            read={() => read(file.path)}
            comments={comments.filter(({ path }) => path === file.path)}
            onComment={commentOn(file.path)}
          />
        ))}
      </div>
    </div>
  );
}

/** What is read anew only when one of these changes, since it asks git. */
function versionOf({ agents, submissions }: SessionState, which: Which): string {
  const own = submissions.filter((each) => each.task_id === which.task_id || each.agent_name === which.agent_name);
  const author = agents.find(({ agent_name: name }) => name === (which.agent_name ?? own[0]?.agent_name));
  return JSON.stringify([own, author?.since, author?.last_merge]);
}

export function Review({ session, which }: { session: SessionState; which: Which }) {
  const [refreshes, setRefreshes] = useState(0);
  const { value: latest, error } = useLoaded(() => call('read_work', which), [versionOf(session, which), refreshes]);
  // The diff never changes under the reader's eyes, so what they approve is what they have read.
  const [read, setRead] = useState<Work>();
  if (
    latest &&
    (!read || (read.revision !== latest.revision && (read.files.length === 0 || latest.files.length === 0)))
  )
    setRead(latest);
  const [drafts, setDrafts] = useDraft<Drafted[]>(`comments ${JSON.stringify(which)}`, []);
  const stale = drafts.filter(({ revision }) => revision !== read?.revision);
  const comments = drafts.filter((draft) => !stale.includes(draft)).map(({ revision: _, ...comment }) => comment);
  const setComments = (given: LineComment[]) =>
    setDrafts([...stale, ...given.map((comment) => ({ ...comment, revision: read?.revision }))]);
  const files = useMemo(() => changesIn(read?.diff ?? '', read?.files ?? []), [read]);
  const shownFiles = useMemo(
    () =>
      read && (
        <Files files={files} which={which} revision={read.revision} comments={comments} setComments={setComments} />
      ),
    [files, JSON.stringify(drafts)],
  );
  if (!latest || !read) return <Pending error={error} />;
  const isOutdated = read.revision !== latest.revision;
  const sum = (name: 'additions' | 'deletions') => files.reduce((total, file) => total + file[name], 0);
  const shared = { session, which, work: latest };
  return (
    <>
      <div class="title verdict">
        <span class="grow">
          <strong>{counted(files.length, 'file')}</strong>{' '}
          <Counts additions={sum('additions')} deletions={sum('deletions')} />{' '}
          <span class="quiet">
            for <Visible text={read.base} />, in {counted(read.commits.length, 'commit')}
            {read.uncommitted && ' and uncommitted work'}
          </span>
        </span>
        <button class="plain" onClick={() => setRefreshes(refreshes + 1)}>
          Refresh
        </button>
        {isOutdated ? (
          <button class="primary" onClick={() => setRead(latest)}>
            Show the new version
          </button>
        ) : (
          <Verdict key={read.revision} {...shared} comments={comments} onSent={() => setComments([])} />
        )}
      </div>
      {isOutdated && <p class="notice">The work has changed since you opened it.</p>}
      {stale.map((draft) => (
        <div class="notice title">
          <span class="grow">
            This comment is on an earlier version, and will not be sent:{' '}
            <Visible text={`${draft.path}:${draft.line} ${draft.comment}`} />
          </span>
          <button onClick={() => setDrafts(drafts.filter((other) => other !== draft))}>Remove</button>
        </div>
      ))}
      <Problem text={error} />
      <Failure {...shared} />
      <Problem text={latest.conflicts.length > 0 ? `These would conflict: ${latest.conflicts.join(', ')}` : null} />
      {latest.overlaps.map((other) => (
        <p class="notice">
          <Visible text={`${other.agent_name} also changed ${other.files.join(', ')}`} />
        </p>
      ))}
      {files.length > 0 ? (
        shownFiles
      ) : (
        <div class="card">
          {latest.submission ? (
            <Empty title="It changed no file">Accept it if the task needed no change.</Empty>
          ) : (
            <Empty title="Nothing to merge">Changes that have not landed will appear here.</Empty>
          )}
        </div>
      )}
    </>
  );
}
