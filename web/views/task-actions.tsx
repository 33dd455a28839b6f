import type { TaskStatus } from '../../src/core/task/task.ts';
import type { InputOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { useDraft } from '../lib/drafts.ts';
import { useAction } from '../lib/hooks.ts';
import { notify } from '../lib/notices.ts';
import { taskLink } from '../lib/route.ts';
import { inPageWords } from '../lib/words.ts';
import { ActionButton, Problem } from '../parts/basics.tsx';

export async function updateTask(input: InputOf<'update_task'>): Promise<void> {
  const { warnings } = await call('update_task', input);
  for (const text of warnings) notify(inPageWords(text));
}

interface Waiting {
  sessionId: string;
  task: { task_id: string; status: TaskStatus; was_taken: boolean; submission: { state: string } | null };
}

/** For a task that is blocked or in review. */
export function TaskAnswer({ sessionId, task }: Waiting) {
  const { task_id: id, status, submission } = task;
  const action = useAction(id);
  const [words, setWords] = useDraft(`answer ${sessionId} ${id}`, '');
  const move = (to: TaskStatus) => async () => {
    await updateTask({ session_id: sessionId, task_id: id, status: to, note: words.trim() || undefined });
    setWords(undefined);
  };
  if (status === 'REVIEW' && submission?.state === 'in_review') {
    return (
      <div class="buttons">
        <a class="button primary" href={taskLink(sessionId, id, 'review')}>
          Review the changes
        </a>
      </div>
    );
  }
  const isBlocked = status === 'BLOCKED';
  const label = isBlocked ? 'Your answer' : 'What to change';
  return (
    <div class="buttons">
      {!isBlocked && (
        <ActionButton action={action} kind="primary" work={move('COMPLETE')}>
          Accept
        </ActionButton>
      )}
      {task.was_taken && (
        <ActionButton action={action} kind={isBlocked ? 'primary' : undefined} work={move('IN_PROGRESS')}>
          {isBlocked ? 'Answer and go on' : 'Send back'}
        </ActionButton>
      )}
      {isBlocked && (
        <ActionButton action={action} kind={task.was_taken ? undefined : 'primary'} work={move('NOT_STARTED')}>
          {task.was_taken ? 'Start over' : 'Unblock'}
        </ActionButton>
      )}
      <input
        class="reason"
        aria-label={label}
        placeholder={label}
        value={words}
        onInput={(event) => setWords(event.currentTarget.value)}
      />
      <Problem text={action.error} />
    </div>
  );
}
