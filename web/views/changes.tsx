import { useState } from 'preact/hooks';
import { counted } from '../../src/core/text.ts';
import { call } from '../lib/api.ts';
import { useLoaded } from '../lib/hooks.ts';
import type { AgentState } from '../lib/team.ts';
import { Empty, Pending, Problem } from '../parts/basics.tsx';
import { Check, DialogButton } from '../parts/dialog.tsx';
import { Patch } from '../parts/diff.tsx';
import { Visible } from '../parts/text.tsx';

const PAGES_AT_ONCE = 4;

async function readWork(agent_name: string, pages: number) {
  let work = await call('review_work', { agent_name });
  for (let page = 1; page < pages && work.next_offset !== null; page++) {
    const next = await call('review_work', { agent_name, offset: work.next_offset });
    work = { ...next, diff: work.diff + next.diff };
  }
  return work;
}

function Review({ agent }: { agent: AgentState }) {
  const { agent_name, last_merge: merge } = agent;
  const [pages, setPages] = useState(PAGES_AT_ONCE);
  const [refreshes, setRefreshes] = useState(0);
  const { value: work, error } = useLoaded(
    () => readWork(agent_name, pages),
    [agent.since, merge?.state, merge?.time, pages, refreshes],
  );
  if (!work) return <Pending error={error} />;
  return (
    <>
      <div class="title">
        <span class="grow">
          {counted(work.file_count, 'file')} and {counted(work.commit_count, 'commit')} ahead of{' '}
          <code>
            <Visible text={work.base} />
          </code>
          {work.uncommitted && ', with uncommitted work'}
        </span>
        <button class="plain" onClick={() => setRefreshes(refreshes + 1)}>
          Refresh
        </button>
        {(work.file_count > 0 || work.submission?.state === 'in_review') && (
          <DialogButton
            label="Merge"
            kind="primary"
            title={`Merge ${agent_name}’s work?`}
            confirm="Merge work"
            submit={(fields) =>
              call('merge_work', {
                agent_name,
                revision: work.revision,
                strategy: fields.isChecked('squash') ? 'squash' : 'merge',
              })
            }
          >
            <p>
              All of it, committed or not, goes into{' '}
              <code>
                <Visible text={work.base} />
              </code>
              . A conflict or a failed check changes nothing.
            </p>
            <Check name="squash">Squash it into one commit</Check>
          </DialogButton>
        )}
      </div>
      {merge?.state === 'checking' && <p class="notice">The session’s check is running on the merged result.</p>}
      <Problem text={merge?.error && `The last merge failed. ${merge.error}`} />
      <Problem text={work.conflicts.length > 0 ? `These would conflict: ${work.conflicts.join(', ')}` : null} />
      {work.overlaps.map((other) => (
        <p class="notice">
          <Visible text={`${other.agent_name} also changed ${other.files.join(', ')}`} />
        </p>
      ))}
      {work.file_count === 0 && (
        <div class="card">
          <Empty title="Nothing to merge">
            {merge?.state === 'merged'
              ? `Its work was merged as ${merge.commit?.slice(0, 8)}.`
              : 'Its changes will appear here.'}
          </Empty>
        </div>
      )}
      <Patch text={work.diff} />
      {work.next_offset !== null && <button onClick={() => setPages(pages * 2)}>The diff goes on. Show more</button>}
    </>
  );
}

export const Changes = ({ agent }: { agent: AgentState }) =>
  agent.branch ? (
    <Review agent={agent} />
  ) : (
    <div class="card">
      <Empty title="No branch of its own">
        {agent.agent_name} works directly in the project folder, so there is nothing to merge.
      </Empty>
    </div>
  );
