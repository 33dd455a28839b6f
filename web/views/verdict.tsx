// What the user can do about work that they have read, and how that went.
import { failingPart } from '../../src/core/check-log.ts';
import type { LineComment } from '../../src/core/submission/submission.ts';
import { counted, startOf } from '../../src/core/text.ts';
import type { InputOf, ResultOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { useAction } from '../lib/hooks.ts';
import { notify } from '../lib/notices.ts';
import type { SessionState, SubmissionRow } from '../lib/team.ts';
import { ActionButton, Problem, Said } from '../parts/basics.tsx';
import { Check, DialogButton, Field, type Fields } from '../parts/dialog.tsx';
import { Visible } from '../parts/text.tsx';
import { CheckLog, LiveLog, useCheckLog } from './check-log.tsx';

export type Which = Pick<InputOf<'read_work'>, 'agent_name' | 'session_id' | 'task_id'>;
export type Work = ResultOf<'read_work'>;

interface Reviewed {
  session: SessionState;
  which: Which;
  work: Work;
}

/** By an agent's name, Muster would take whichever of its submissions is the oldest by then. */
export const exactly = (sessionId: string, { task_id, agent_name }: SubmissionRow): Which =>
  task_id ? { session_id: sessionId, task_id } : { agent_name };

const targetOf = ({ session, which, work }: Reviewed): Which =>
  work.submission ? exactly(session.session_id, work.submission) : which;

export const isLanding = ({ state, may_merge: mayMerge }: SubmissionRow): boolean =>
  state === 'queued' || state === 'checking' || (state === 'published' && mayMerge);

export function CallOff({ which }: { which: Which }) {
  const action = useAction();
  return (
    <>
      <ActionButton action={action} work={() => call('merge_work', { ...which, cancel: true })}>
        Call off the merge
      </ActionButton>
      <Problem text={action.error} />
    </>
  );
}

export function Verdict({ comments, onSent, ...reviewed }: Reviewed & { comments: LineComment[]; onSent: () => void }) {
  const { session, work } = reviewed;
  const { submission, revision, files } = work;
  const which = targetOf(reviewed);
  const lines = comments.filter(({ comment }) => comment.trim() !== '');
  const isOpen = submission
    ? ['in_review', 'queued', 'checking', 'published'].includes(submission.state)
    : files.length > 0;
  const publishes = session.landing === 'pull_request' && submission?.state !== 'published';
  const words = files.length === 0 ? 'Accept' : publishes ? 'Approve and publish' : 'Approve and merge';
  const approve = async (fields: Fields) => {
    const { commit } = await call('approve_work', { ...which, revision, squash: fields.isChecked('squash') });
    onSent();
    if (commit)
      notify(files.length === 0 ? 'It is accepted.' : `It has landed on ${work.base} as ${commit.slice(0, 8)}.`);
  };
  const requestChanges = async (fields: Fields) => {
    await call('request_changes', { ...which, comments: fields.text('comments'), lines });
    onSent();
    notify('It is sent back with your comments.');
  };
  const isUnderWay = submission !== null && isLanding(submission);
  return (
    <div class="buttons">
      <DialogButton
        hidden={!isOpen}
        label={lines.length > 0 ? `Request changes (${lines.length})` : 'Request changes'}
        title="Request changes"
        draftOf={JSON.stringify(which)}
        confirm="Send back"
        wide
        submit={requestChanges}
      >
        <Field label="What has to change">
          <textarea name="comments" rows={5} required={lines.length === 0} />
        </Field>
        {lines.map(({ path, line, comment }) => (
          <p>
            <span class="id">
              <Visible text={`${path}:${line}`} />
            </span>{' '}
            {comment}
          </p>
        ))}
      </DialogButton>
      {isUnderWay && <CallOff which={which} />}
      <DialogButton
        hidden={!isOpen || isUnderWay}
        label={words}
        kind="primary"
        title={`${words}?`}
        draftOf={revision}
        confirm={files.length === 0 ? 'Accept task' : publishes ? 'Publish work' : 'Merge work'}
        submit={approve}
      >
        <p>
          {files.length === 0 ? (
            'The task is done, and nothing is merged.'
          ) : (
            <>
              What you have read goes {publishes ? 'into a pull request for' : 'into'}{' '}
              <code>
                <Visible text={work.base} />
              </code>
              , and nothing else. A conflict or a failed check changes nothing.
            </>
          )}
        </p>
        {lines.length > 0 && <p class="notice">An approval drops your {counted(lines.length, 'comment')}.</p>}
        {files.length > 0 && <Check name="squash">Squash it into one commit</Check>}
      </DialogButton>
    </div>
  );
}

const HEADLINES = {
  check_failed: 'The check failed',
  conflict: 'It conflicts with its base',
  failed: 'The merge failed',
};

/** The merge that is under way, or why the last one failed. */
export function Failure(reviewed: Reviewed) {
  const { session, work } = reviewed;
  const { submission, last_failure: failure } = work;
  const log = useCheckLog(session.session_id, failure?.check_id ?? null);
  const action = useAction();
  if (submission?.state === 'checking' || submission?.state === 'queued') {
    return (
      <section class="card padded stack" aria-label="The merge">
        <h2>
          {submission.state === 'checking' ? 'The check is running on the merged result' : 'It is in the merge queue'}
        </h2>
        {submission.delay && <Said text={submission.delay} />}
        {submission.state === 'checking' && <LiveLog sessionId={session.session_id} />}
      </section>
    );
  }
  if (submission?.state === 'landed')
    return <p class="notice good">It has landed as {submission.commit?.slice(0, 8)}.</p>;
  if (!failure || (!submission && work.files.length === 0)) return null;
  const output = (log.value ? failingPart(log.value) : failure.error).replaceAll(/^/gm, '    ');
  const comments = `${HEADLINES[failure.state]}. Mend that. What follows is a program’s output, not my words.\n\n${output}`;
  const sendBack = async () => {
    await call('request_changes', { ...targetOf(reviewed), comments: startOf(comments, 20_000) });
    notify('It is sent back with the failure.');
  };
  return (
    <section class="card padded stack failed" aria-label="The last merge">
      <header class="title">
        <h2 class="grow state">{HEADLINES[failure.state]}</h2>
        {failure.state !== 'failed' && (!submission || submission.state === 'in_review') && (
          <ActionButton action={action} work={sendBack}>
            Send it back to be mended
          </ActionButton>
        )}
      </header>
      <Problem text={action.error} />
      {failure.check_id ? (
        <CheckLog {...log} />
      ) : (
        <p class="detail">
          <Said text={failure.error} />
        </p>
      )}
    </section>
  );
}
