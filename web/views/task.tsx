import { useState } from 'preact/hooks';
import { isOver } from '../../src/core/task/order.ts';
import type { TaskId } from '../../src/core/task/task.ts';
import { call } from '../lib/api.ts';
import { strandingOf, useBoard, type Board } from '../lib/board.ts';
import { useLoaded } from '../lib/hooks.ts';
import { agentLink, boardLink, taskLink } from '../lib/route.ts';
import type { SessionState } from '../lib/team.ts';
import { dollars, Empty, Fact, Outside, Pending, Problem, Said, State, Tabs, timeOf } from '../parts/basics.tsx';
import { DialogButton } from '../parts/dialog.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { TaskName, TaskState } from '../parts/tasks.tsx';
import { Visible } from '../parts/text.tsx';
import { CheckLog, useCheckLog } from './check-log.tsx';
import { PullRequest, Stage } from './queue.tsx';
import { Review } from './review.tsx';
import { TaskAnswer, updateTask } from './task-actions.tsx';
import { EditTask, PRIORITY_WORDS, type WholeTask } from './task-form.tsx';

interface Shown {
  session: SessionState;
  board: Board;
  task: WholeTask;
}

function Controls({ session, board, task }: Shown) {
  const { task_id } = task;
  const move = (status: 'CANCELLED' | 'NOT_STARTED') => () =>
    updateTask({ session_id: session.session_id, task_id, status });
  const waiting = board.tasks.filter((other) => other.dependsOn.includes(task_id) && other.status === 'NOT_STARTED');
  return (
    <div class="buttons">
      <EditTask session={session} board={board} task={task} />
      <DialogButton
        hidden={!isOver(task)}
        label="Reopen"
        title={`Reopen ${task_id}?`}
        confirm="Reopen task"
        submit={move('NOT_STARTED')}
      >
        <p>An agent will do it anew. Whatever has landed stays.</p>
      </DialogButton>
      <DialogButton
        hidden={isOver(task)}
        label="Cancel task"
        title={`Cancel ${task_id}?`}
        confirm="Cancel the task"
        destructive
        submit={move('CANCELLED')}
      >
        <p>Its work does not land, and is kept on a branch. An agent that is at it finishes its turn.</p>
        {waiting.length > 0 && (
          <p class="notice">
            These depend on it, and could then never start: {waiting.map(({ id }) => id).join(', ')}.
          </p>
        )}
      </DialogButton>
    </div>
  );
}

function Related({ title, ids, session, board }: Omit<Shown, 'task'> & { title: string; ids: TaskId[] }) {
  if (ids.length === 0) return null;
  return (
    <section class="card">
      <h2 class="bar">{title}</h2>
      <ul class="list">
        {ids.map((id) => {
          const other = board.byId.get(id);
          return (
            <li key={id}>
              <span class="grow">
                {other ? <TaskName sessionId={session.session_id} id={id} title={other.title} /> : id}
              </span>
              {other ? <TaskState status={other.status} /> : <State words="Does not exist" tone="failed" />}
            </li>
          );
        })}
      </ul>
    </section>
  );
}

const OldLog = ({ sessionId, checkId }: { sessionId: string; checkId: string }) => (
  <CheckLog {...useCheckLog(sessionId, checkId)} />
);

function Round({
  sessionId,
  round,
  number,
}: {
  sessionId: string;
  round: WholeTask['rounds'][number];
  number: number;
}) {
  const [showsLog, setShowsLog] = useState(false);
  const checkId = (round.failure === 'check_failed' || round.state === 'landed') && round.check_id;
  return (
    <section class="card padded stack">
      <header class="title">
        <h2>Submission {number}</h2>
        <span class="quiet grow">
          by {round.agent_name}
          {round.commit && `, as ${round.commit.slice(0, 8)}`}
        </span>
        <PullRequest submission={round} />
        <Stage submission={round} />
      </header>
      {round.summary && <Markdown text={round.summary} />}
      {round.reviews.map(({ by, verdict, comments, lines }) => (
        <blockquote class="stack">
          <strong>
            <Visible text={by === 'caller' ? 'You or Claude' : by} />{' '}
            {verdict === 'approve' ? 'approved it' : 'asked for changes'}
          </strong>
          {comments && <Markdown text={comments} />}
          {lines.map(({ path, line, comment }) => (
            <p>
              <span class="id">
                <Visible text={`${path}:${line}`} />
              </span>{' '}
              <Visible text={comment} />
            </p>
          ))}
        </blockquote>
      ))}
      {round.error && round.verdict !== 'request_changes' && (
        <p class="detail brief">
          <Said text={round.error} />
        </p>
      )}
      {checkId && showsLog && <OldLog sessionId={sessionId} checkId={checkId} />}
      {checkId && !showsLog && (
        <div class="buttons">
          <button onClick={() => setShowsLog(true)}>Show the check’s log</button>
        </div>
      )}
    </section>
  );
}

const History = ({ task }: { task: WholeTask }) => (
  <section class="card">
    <h2 class="bar">History</h2>
    <ol class="list">
      {task.history.toReversed().map(({ status, assignee, note, time }) => (
        <li>
          <div class="grow">
            <TaskState status={status} />{' '}
            <small>
              <Visible text={assignee ?? ''} />
            </small>
            {status === 'BLOCKED' && note && (
              <small class="brief">
                <Visible text={note} />
              </small>
            )}
          </div>
          <small>{timeOf(time)}</small>
        </li>
      ))}
      {task.history.length === 0 && <li class="quiet">Nothing is on record.</li>}
    </ol>
  </section>
);

function Details({ session, board, task }: Shown) {
  const dependants = board.tasks.filter(({ dependsOn }) => dependsOn.includes(task.task_id)).map(({ id }) => id);
  return (
    <div class="sides">
      <div class="stack">
        <section class="card padded stack" aria-label="Description">
          {task.description ? <Markdown text={task.description} /> : <p class="quiet">It has no description.</p>}
          {task.guidance.map((text) => (
            <blockquote>
              <strong>Note:</strong> <Visible text={text} />
            </blockquote>
          ))}
        </section>
        {task.rounds.length === 0 && task.summary && (
          <section class="card padded stack">
            <h2>Summary</h2>
            <Markdown text={task.summary} />
          </section>
        )}
        {task.rounds
          .map((round, index) => (
            <Round key={round.submission_id} sessionId={session.session_id} round={round} number={index + 1} />
          ))
          .toReversed()}
      </div>
      <div class="stack">
        <Related title="Depends on" ids={task.depends_on} session={session} board={board} />
        <Related title="Needed by" ids={dependants} session={session} board={board} />
        <History task={task} />
      </div>
    </div>
  );
}

export function TaskPage({
  session,
  taskId,
  tab = 'details',
}: {
  session: SessionState;
  taskId: string;
  tab?: string;
}) {
  const { session_id } = session;
  const which = { session_id, task_id: taskId };
  const { value: task, error } = useLoaded(() => call('read_task', which), [session.revision, session.cost_usd]);
  const { board } = useBoard(session);
  if (!task || !board) return <Pending error={error} />;
  const isWaiting = session.waiting_tasks.some(({ task_id: id }) => id === task.task_id) || task.status === 'BLOCKED';
  const hasAgent = session.agents.some(({ agent_name: name }) => name === task.assignee);
  const tabs = { Details: taskLink(session_id, taskId), Changes: taskLink(session_id, taskId, 'review') };
  return (
    <div class="stack">
      <small>
        <a href={boardLink(session_id)}>{session.session_name}</a> / {task.task_id}
      </small>
      <header class="title">
        <h1 class="grow">
          <Visible text={task.title} />
        </h1>
        <Controls session={session} board={board} task={task} />
      </header>
      <dl class="facts">
        <Fact name="Status">
          <TaskState status={task.status} />
        </Fact>
        <Fact name="Priority">{PRIORITY_WORDS[task.priority]}</Fact>
        <Fact name="Agent">
          {hasAgent ? <a href={agentLink(task.assignee ?? '')}>{task.assignee}</a> : task.assignee}
        </Fact>
        <Fact name="Cost">{dollars(task.cost_usd)}</Fact>
        <Fact name="In its list">{task.source_id}</Fact>
        <Fact name="Issue">
          {task.issue_url && <Outside url={task.issue_url}>#{task.issue_url.split('/').at(-1)}</Outside>}
        </Fact>
      </dl>
      <Problem text={error ?? strandingOf(board, task.task_id)} />
      {task.note && (
        <p class="notice">
          <Visible text={task.note} />
        </p>
      )}
      {isWaiting && tab !== 'review' && <TaskAnswer sessionId={session_id} task={task} />}
      <Tabs label={task.task_id} tabs={tabs} current={taskLink(session_id, taskId, tab)} />
      {tab !== 'review' ? (
        <Details session={session} board={board} task={task} />
      ) : task.submission ? (
        <Review session={session} which={which} />
      ) : (
        <div class="card">
          <Empty title="Nothing has been handed in">
            Changes show here once an agent with a worktree completes it.
          </Empty>
        </div>
      )}
    </div>
  );
}
