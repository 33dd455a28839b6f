import { useState } from 'preact/hooks';
import type { TaskStatus } from '../../src/core/task/task.ts';
import type { TaskView } from '../../src/operations/task-views.ts';
import { call } from '../lib/api.ts';
import { useLoaded } from '../lib/hooks.ts';
import type { SessionState } from '../lib/team.ts';
import { Empty, Pending, State } from '../parts/basics.tsx';
import { Visible } from '../parts/text.tsx';
import { NewTask } from './forms.tsx';

const PAGE = 30;
const COLUMNS: { title: string; tone: string; statuses: TaskStatus[] }[] = [
  { title: 'To do', tone: 'off', statuses: ['NOT_STARTED'] },
  { title: 'In progress', tone: 'working', statuses: ['IN_PROGRESS'] },
  { title: 'In review or blocked', tone: 'waiting', statuses: ['REVIEW', 'BLOCKED'] },
  { title: 'Done', tone: 'idle', statuses: ['COMPLETE', 'CANCELLED'] },
];

async function readBoard(session_id: string): Promise<TaskView[]> {
  const tasks: TaskView[] = [];
  for (let offset: number | null = 0; offset !== null;) {
    const page: { tasks: TaskView[]; next_offset: number | null } = await call('list_tasks', { session_id, offset });
    tasks.push(...page.tasks);
    offset = page.next_offset;
  }
  return tasks;
}

function TaskCard({ task }: { task: TaskView }) {
  const met = task.depends_on.filter((id) => !task.waiting_for.includes(id));
  const remarks = [
    task.priority !== 'MEDIUM' && `${task.priority.toLowerCase()} priority`,
    (task.status === 'BLOCKED' || task.status === 'CANCELLED') && task.status.toLowerCase(),
    task.assignee,
  ];
  return (
    <li class="card task">
      <small>
        <Visible text={[task.task_id, ...remarks].filter(Boolean).join(' · ')} />
      </small>
      <strong>
        <Visible text={task.title} />
      </strong>
      {task.waiting_for.length > 0 && <small class="waits">Waits for {task.waiting_for.join(', ')}</small>}
      {met.length > 0 && <small>After {met.join(', ')}</small>}
      {task.note && (
        <small>
          <Visible text={task.note} />
        </small>
      )}
    </li>
  );
}

function Column({ title, tone, tasks }: { title: string; tone: string; tasks: TaskView[] }) {
  const [limit, setLimit] = useState(PAGE);
  return (
    <div class="column">
      <h3>
        <State words={title} tone={tone} /> <span class="quiet">{tasks.length}</span>
      </h3>
      <ul>
        {tasks.slice(0, limit).map((task) => (
          <TaskCard key={task.task_id} task={task} />
        ))}
      </ul>
      {tasks.length > limit && (
        <button class="plain" onClick={() => setLimit(limit * 2)}>
          Show more
        </button>
      )}
    </div>
  );
}

function Board({ session }: { session: SessionState }) {
  const { value: tasks, error } = useLoaded(
    () => readBoard(session.session_id),
    [session.revision, JSON.stringify(session.task_counts)],
  );
  return (
    <section class="stack">
      <header class="title">
        <h2 class="minor grow">{session.session_name}</h2>
        <NewTask session={session} />
      </header>
      {!tasks ? (
        <Pending error={error} />
      ) : tasks.length === 0 ? (
        <div class="card">
          <Empty title="No tasks yet">
            Agents that take tasks are given them by priority, once their dependencies are done.
          </Empty>
        </div>
      ) : (
        <div class="board">
          {COLUMNS.map(({ title, tone, statuses }) => (
            <Column title={title} tone={tone} tasks={tasks.filter(({ status }) => statuses.includes(status))} />
          ))}
        </div>
      )}
    </section>
  );
}

export const Tasks = ({ sessions }: { sessions: SessionState[] }) => (
  <div class="stack">
    <h1>Tasks</h1>
    {sessions.length === 0 && (
      <div class="card">
        <Empty title="No sessions yet">
          <a href="#/">Create one</a> to get a task board.
        </Empty>
      </div>
    )}
    {sessions.map((session) => (
      <Board key={session.session_id} session={session} />
    ))}
  </div>
);
