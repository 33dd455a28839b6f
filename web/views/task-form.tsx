import { useState } from 'preact/hooks';
import type { Priority, TaskId } from '../../src/core/task/task.ts';
import type { ResultOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { hasWords, type Board } from '../lib/board.ts';
import { notify } from '../lib/notices.ts';
import type { SessionState } from '../lib/team.ts';
import { inPageWords } from '../lib/words.ts';
import { Check, Choice, DialogButton, Field, type Fields } from '../parts/dialog.tsx';
import { STATUSES } from '../parts/tasks.tsx';
import { Visible } from '../parts/text.tsx';
import { updateTask } from './task-actions.tsx';

export type WholeTask = ResultOf<'read_task'>;

export const PRIORITY_WORDS = { HIGH: 'High', MEDIUM: 'Medium', LOW: 'Low' };

/** Those that it has come first. One that is not on the board is listed too, so that it can be taken off. */
function Dependencies({ board, task }: { board: Board; task: WholeTask | undefined }) {
  const [search, setSearch] = useState('');
  const [chosen] = useState(task?.depends_on ?? []);
  const others = board.tasks.filter(
    ({ id, status }) => id !== task?.task_id && !chosen.includes(id) && status !== 'CANCELLED',
  );
  const ids: TaskId[] = [...chosen, ...others.map(({ id }) => id)];
  if (ids.length === 0) return null;
  return (
    <div class="field" role="group" aria-label="Depends on">
      <span>Depends on</span>
      <input
        type="search"
        aria-label="Find a task"
        placeholder="Find a task"
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <div class="picker">
        {ids.map((id) => {
          const other = board.byId.get(id);
          return (
            <div key={id} hidden={other && !hasWords(other, search)}>
              <Check name={`needs ${id}`} isOn={chosen.includes(id)}>
                <span class="id">{id}</span> <Visible text={other?.title ?? ''} />{' '}
                {other?.status !== 'NOT_STARTED' && (
                  <small>{other ? STATUSES[other.status].words : 'Does not exist'}</small>
                )}
              </Check>
            </div>
          );
        })}
      </div>
    </div>
  );
}

const Texts = ({ task }: { task?: WholeTask }) => (
  <>
    <Field label="Title">
      <input name="title" required maxLength={300} defaultValue={task?.title} />
    </Field>
    <Field label="Description" hint="all that the agent needs to know">
      <textarea name="description" rows={6} defaultValue={task?.description} />
    </Field>
  </>
);

export function NewTask({ session, board }: { session: SessionState; board: Board }) {
  const submit = async (fields: Fields) => {
    const task = {
      title: fields.text('title') ?? '',
      description: fields.text('description'),
      priority: fields.text('priority') as Priority,
      depends_on: fields.checkedAfter('needs '),
    };
    const { warnings } = await call('add_tasks', { session_id: session.session_id, tasks: [task] });
    for (const text of warnings) notify(inPageWords(text));
  };
  return (
    <DialogButton
      label="New task"
      kind="primary"
      title={`New task in ${session.session_name}`}
      confirm="Add task"
      wide
      submit={submit}
    >
      <Texts />
      <Choice label="Priority" name="priority" options={PRIORITY_WORDS} chosen="MEDIUM" />
      <Dependencies board={board} task={undefined} />
    </DialogButton>
  );
}

export function EditTask({ session, board, task }: { session: SessionState; board: Board; task: WholeTask }) {
  const names = [...session.agents.map(({ agent_name: name }) => name), ...(task.assignee ? [task.assignee] : [])];
  const submit = (fields: Fields) => {
    const edited = (name: string) => (fields.isEdited(name) ? fields.exact(name) : undefined);
    return updateTask({
      session_id: session.session_id,
      task_id: task.task_id,
      title: edited('title'),
      description: edited('description'),
      priority: edited('priority') as Priority | undefined,
      assignee: edited('assignee'),
      depends_on: fields.isEdited('needs ') ? fields.checkedAfter('needs ') : undefined,
    });
  };
  return (
    <DialogButton
      label="Edit"
      title={`Edit ${task.task_id}`}
      draftOf={session.session_id}
      confirm="Save"
      wide
      submit={submit}
    >
      <Texts task={task} />
      <div class="pair">
        <Choice label="Priority" name="priority" options={PRIORITY_WORDS} chosen={task.priority} />
        <Choice
          label="Agent"
          name="assignee"
          options={{ none: 'Any', ...Object.fromEntries(names.map((name) => [name, name])) }}
          chosen={task.assignee ?? 'none'}
        />
      </div>
      <Dependencies board={board} task={task} />
    </DialogButton>
  );
}
