import { useState } from 'preact/hooks';
import type { TaskStatus } from '../../src/core/task/task.ts';
import { counted } from '../../src/core/text.ts';
import type { ResultOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { notify } from '../lib/notices.ts';
import type { SessionState } from '../lib/team.ts';
import { Said } from '../parts/basics.tsx';
import { Choice, DialogButton, Field, STAY_OPEN, type Fields } from '../parts/dialog.tsx';
import { Scroller } from '../parts/scroller.tsx';
import { STATUSES, TaskState } from '../parts/tasks.tsx';
import { Visible } from '../parts/text.tsx';

type Added = ResultOf<'add_tasks'>;

const SOURCES = { import_path: 'A file or folder', issues: 'The forge’s issues' };

const contentOf = ({ task_count: count, tasks }: Added): string =>
  JSON.stringify([count, tasks.map((task) => [task.title, task.priority, task.depends_on])]);

function Preview({ preview: { format, counts, ready, task_count: count, tasks, warnings } }: { preview: Added }) {
  const parts = Object.entries(counts).map(
    ([status, number]) => `${number} ${STATUSES[status as TaskStatus].words.toLowerCase()}`,
  );
  return (
    <div class="stack" role="status">
      <p>
        <strong>{counted(count, 'task')}</strong>
        {format && `, read as ${format}`}
        {count > 0 && `: ${parts.join(', ')}`}. Agents can start <strong>{ready}</strong> at once. Nothing is added yet.
      </p>
      <Scroller label="Preview">
        <div class="stack">
          {warnings.map((text) => (
            <p class="notice">
              <Said text={text} />
            </p>
          ))}
          <ul class="list flush">
            {tasks.map((task) => (
              <li>
                <span class="grow">
                  <span class="id">{task.task_id}</span> <Visible text={task.title} />
                </span>
                <TaskState status={task.status} />
              </li>
            ))}
            {count > tasks.length && <li class="quiet">and {count - tasks.length} more</li>}
          </ul>
        </div>
      </Scroller>
    </div>
  );
}

/** Agents take ready tasks at once, so nothing is added that has not been previewed. */
export function ImportTasks({ session }: { session: SessionState }) {
  const [preview, setPreview] = useState<Added | null>(null);
  const submit = async (fields: Fields) => {
    const source = { session_id: session.session_id, [fields.exact('kind')]: fields.text('source') ?? '.' };
    const fresh = await call('add_tasks', { ...source, dry_run: true });
    setPreview(fresh);
    if (!preview) return STAY_OPEN;
    if (contentOf(fresh) !== contentOf(preview)) throw new Error('The list has changed. Look at it again.');
    const { task_count: count } = await call('add_tasks', source);
    return notify(`The board has ${counted(count, 'task')} from that list.`);
  };
  return (
    <DialogButton
      label="Import"
      title={`Import tasks into ${session.session_name}`}
      confirm={preview ? `Add ${counted(preview.task_count, 'task')}` : 'Preview'}
      wide
      submit={submit}
      onEdit={() => setPreview(null)}
    >
      <div class="pair">
        <Choice label="From" name="kind" options={SOURCES} />
        <Field label="Path, label or numbers">
          <input name="source" placeholder="Empty: find the project’s list" spellcheck={false} />
        </Field>
      </div>
      {preview && <Preview preview={preview} />}
    </DialogButton>
  );
}
