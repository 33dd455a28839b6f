import { agentLink, taskLink } from '../lib/route.ts';
import type { SessionState, SubmissionRow } from '../lib/team.ts';
import { Empty, Outside, Said, State } from '../parts/basics.tsx';
import { TaskName } from '../parts/tasks.tsx';
import { LiveLog } from './check-log.tsx';
import { CallOff, exactly, isLanding } from './verdict.tsx';

const GROUPS: Record<string, SubmissionRow['state'][]> = {
  'Merge queue': ['checking', 'queued'],
  'Pull requests': ['published'],
  'In review': ['in_review'],
};

export const reviewLinkOf = (sessionId: string, { task_id: id, agent_name: name }: SubmissionRow): string =>
  id ? taskLink(sessionId, id, 'review') : agentLink(name, 'changes');

function stageOf(submission: SubmissionRow): { words: string; tone: string } {
  const { state, position, reviewer, needs_person: needsPerson, verdict, failure } = submission;
  if (state === 'landed') return { words: 'Landed', tone: 'idle' };
  if (state === 'returned')
    return { words: failure === 'check_failed' ? 'Failed its check' : 'Sent back', tone: 'failed' };
  if (state === 'withdrawn') return { words: 'Withdrawn', tone: 'off' };
  if (state === 'checking') return { words: 'Checking', tone: 'working' };
  if (state === 'queued')
    return { words: position ? `Number ${position} in line` : 'Queued', tone: needsPerson ? 'failed' : 'off' };
  if (state === 'published') return { words: 'Pull request open', tone: needsPerson ? 'waiting' : 'working' };
  if (failure) return { words: 'Could not be merged', tone: 'failed' };
  if (needsPerson)
    return { words: verdict === 'approve' ? 'Approved, waits for you' : 'Waits for you', tone: 'waiting' };
  return { words: reviewer ? `With ${reviewer}` : 'Waits for a reviewer', tone: 'working' };
}

export const Stage = ({ submission }: { submission: SubmissionRow }) => <State {...stageOf(submission)} />;

export function PullRequest({ submission: { ci, pull_request_url: url } }: { submission: SubmissionRow }) {
  const total = ci ? ci.passed + ci.pending + ci.failed : 0;
  return (
    <>
      {ci && total > 0 && (
        <State
          words={ci.failed > 0 ? `CI: ${ci.failed} of ${total} failed` : `CI: ${ci.passed} of ${total} passed`}
          tone={ci.failed > 0 ? 'failed' : ci.pending > 0 ? 'working' : 'idle'}
        />
      )}
      {url && <Outside url={url}>Pull request #{url.split('/').at(-1)}</Outside>}
    </>
  );
}

function Row({ sessionId, submission }: { sessionId: string; submission: SubmissionRow }) {
  const { task_id: id, agent_name: author } = submission;
  const detail = submission.delay ?? submission.error ?? submission.waiting_for;
  return (
    <li>
      <div class="grow">
        {id ? (
          <TaskName sessionId={sessionId} id={id} title={submission.title} tab="review" />
        ) : (
          <a class="task-name" href={reviewLinkOf(sessionId, submission)}>
            {author}’s work
          </a>
        )}
        <small class="brief">
          {author} → {submission.base}
          {detail && (
            <>
              {' '}
              · <Said text={detail} />
            </>
          )}
        </small>
      </div>
      <PullRequest submission={submission} />
      <Stage submission={submission} />
      {isLanding(submission) && <CallOff which={exactly(sessionId, submission)} />}
    </li>
  );
}

function Group({ session, title, rows }: { session: SessionState; title: string; rows: SubmissionRow[] }) {
  return (
    <section class="card">
      <header class="bar">
        <h2>{title}</h2>
        <span class="quiet">{session.session_name}</span>
      </header>
      <ul class="list">
        {rows.map((submission) => (
          <Row key={submission.submission_id} sessionId={session.session_id} submission={submission} />
        ))}
      </ul>
      {rows.some(({ state }) => state === 'checking') && (
        <div class="padded below">
          <LiveLog sessionId={session.session_id} />
        </div>
      )}
    </section>
  );
}

export function Queue({ sessions }: { sessions: SessionState[] }) {
  const groups = sessions.flatMap((session) =>
    Object.entries(GROUPS).flatMap(([title, states]) => {
      const rows = session.submissions.filter(({ state }) => states.includes(state));
      const inLine = rows.toSorted((a, b) => (a.position ?? Infinity) - (b.position ?? Infinity) || 0);
      return rows.length > 0 ? (
        <Group key={session.session_id + title} session={session} title={title} rows={inLine} />
      ) : (
        []
      );
    }),
  );
  return (
    <div class="stack">
      <h1>Queue</h1>
      {groups}
      {groups.length === 0 && (
        <div class="card">
          <Empty title="Nothing is on its way">Work shows here from when it is handed in until it lands.</Empty>
        </div>
      )}
    </div>
  );
}
