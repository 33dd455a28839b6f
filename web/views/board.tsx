import { useState } from 'preact/hooks';
import type { TaskStatus } from '../../src/core/task/task.ts';
import { hasWords, strandingOf, useBoard, type Board as Tasks, type BoardTask } from '../lib/board.ts';
import { useDraft } from '../lib/drafts.ts';
import { boardLink } from '../lib/route.ts';
import type { SessionState } from '../lib/team.ts';
import { dollars, Empty, Pending, Problem, SessionChoice, Tabs } from '../parts/basics.tsx';
import { Progress, STATUSES, TaskName, TaskState } from '../parts/tasks.tsx';
import { Visible } from '../parts/text.tsx';
import { Graph } from './graph.tsx';
import { ImportTasks } from './import.tsx';
import { NewTask, PRIORITY_WORDS } from './task-form.tsx';

const PAGE = 25;
const SHOWN_NEEDS = 4;
const GROUPS: Record<string, TaskStatus[]> = {
  'Under way': ['REVIEW', 'IN_PROGRESS'],
  Blocked: ['BLOCKED'],
  'Up next': ['NOT_STARTED'],
  Finished: ['COMPLETE', 'CANCELLED'],
};
const NO_FILTER = { search: '', status: '', priority: '', agent: '' };

interface Shown {
  sessionId: string;
  board: Tasks;
}

function Row({ sessionId, board, task, place }: Shown & { task: BoardTask; place: number | undefined }) {
  const stranding = strandingOf(board, task.id);
  const needs =
    task.status === 'NOT_STARTED' ? task.dependsOn.filter((id) => board.byId.get(id)?.status !== 'COMPLETE') : [];
  const more = needs.length > SHOWN_NEEDS ? ` and ${needs.length - SHOWN_NEEDS} more` : '';
  return (
    <li>
      {place !== undefined && <span class="place">{stranding ? '–' : place}</span>}
      <div class="grow">
        <TaskName sessionId={sessionId} id={task.id} title={task.title} />
        {stranding ? (
          <small class="brief wrong">{stranding}</small>
        ) : needs.length > 0 ? (
          <small class="brief">
            Waits for {needs.slice(0, SHOWN_NEEDS).join(', ')}
            {more}
          </small>
        ) : (
          task.note && (
            <small class="brief">
              <Visible text={task.note} />
            </small>
          )
        )}
      </div>
      {task.priority !== 'MEDIUM' && (
        <span class={`tag ${task.priority.toLowerCase()}`}>{PRIORITY_WORDS[task.priority]}</span>
      )}
      {task.assignee && (
        <small>
          <Visible text={task.assignee} />
        </small>
      )}
      {task.cost_usd > 0 && <small>{dollars(task.cost_usd)}</small>}
      {task.status !== 'NOT_STARTED' && <TaskState status={task.status} />}
    </li>
  );
}

function Group({
  title,
  tasks,
  places,
  ...shown
}: Shown & { title: string; tasks: BoardTask[]; places: Map<string, number> }) {
  const [limit, setLimit] = useState(title === 'Up next' ? PAGE : 8);
  if (tasks.length === 0) return null;
  return (
    <section class="card" aria-label={title}>
      <header class="bar">
        <h2>{title}</h2>
        <span class="quiet">
          {tasks.length}
          {title === 'Up next' && ', in the order in which they will run'}
        </span>
      </header>
      <ul class="list">
        {tasks.slice(0, limit).map((task) => (
          <Row key={task.id} task={task} place={places.get(task.id)} {...shown} />
        ))}
      </ul>
      {tasks.length > limit && (
        <button class="plain rest" onClick={() => setLimit(limit * 4)}>
          Show more
        </button>
      )}
    </section>
  );
}

function List({ sessionId, board }: Shown) {
  const [filter, setFilter] = useDraft(`filter ${sessionId}`, NO_FILTER);
  const places = new Map(board.order.map((id, index) => [id, index + 1]));
  const names = [...new Set(board.tasks.flatMap(({ assignee }) => assignee ?? []))].toSorted();
  const tasks = board.tasks
    .filter((task) => hasWords(task, filter.search) && (filter.agent || task.assignee) === task.assignee)
    .filter(
      ({ status, priority }) => (filter.status || status) === status && (filter.priority || priority) === priority,
    )
    .toSorted((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0));
  const choice = (name: keyof typeof filter, label: string, options: [string, string][]) => (
    <select
      aria-label={label}
      value={filter[name]}
      onChange={({ currentTarget }) => setFilter({ ...filter, [name]: currentTarget.value })}
    >
      {[['', `Any ${label.toLowerCase()}`], ...options].map(([value, words]) => (
        <option value={value}>{words}</option>
      ))}
    </select>
  );
  return (
    <>
      <div class="buttons" role="search">
        <input
          class="reason"
          type="search"
          aria-label="Search tasks"
          placeholder="Search tasks"
          value={filter.search}
          onInput={({ currentTarget }) => setFilter({ ...filter, search: currentTarget.value })}
        />
        {choice(
          'status',
          'Status',
          Object.entries(STATUSES).map(([status, { words }]) => [status, words]),
        )}
        {choice('priority', 'Priority', Object.entries(PRIORITY_WORDS))}
        {choice(
          'agent',
          'Agent',
          [...new Set([...names, filter.agent])].filter(Boolean).map((name) => [name, name]),
        )}
      </div>
      {tasks.length === 0 && <Empty title="No task matches" />}
      {Object.entries(GROUPS).map(([title, statuses]) => (
        <Group
          key={title}
          title={title}
          tasks={tasks.filter(({ status }) => statuses.includes(status))}
          places={places}
          sessionId={sessionId}
          board={board}
        />
      ))}
    </>
  );
}

export function Board({
  sessions,
  session,
  view = 'list',
}: {
  sessions: SessionState[];
  session: SessionState;
  view?: string;
}) {
  const { board, error } = useBoard(session);
  const id = session.session_id;
  return (
    <div class="stack">
      <header class="title">
        <h1>Tasks</h1>
        <SessionChoice sessions={sessions} session={session} linkTo={(other) => boardLink(other, view)} />
        <div class="buttons">
          <ImportTasks session={session} />
          {board && <NewTask session={session} board={board} />}
        </div>
      </header>
      <Progress counts={session.task_counts} />
      {!board ? (
        <Pending error={error} />
      ) : board.tasks.length === 0 ? (
        <div class="card">
          <Empty title="No tasks yet">
            Agents that take tasks are given them by priority, once their dependencies are done.
          </Empty>
        </div>
      ) : (
        <>
          <Problem text={error} />
          <Tabs
            label="Board"
            tabs={{ List: boardLink(id), Graph: boardLink(id, 'graph') }}
            current={boardLink(id, view)}
          />
          {view === 'graph' ? <Graph sessionId={id} board={board} /> : <List sessionId={id} board={board} />}
        </>
      )}
    </div>
  );
}
