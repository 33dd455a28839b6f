import type { TaskStatus } from '../../src/core/task/task.ts';
import { taskLink } from '../lib/route.ts';
import type { SessionState } from '../lib/team.ts';
import { State } from './basics.tsx';
import { Visible } from './text.tsx';

export const STATUSES: Record<TaskStatus, { words: string; tone: string }> = {
  COMPLETE: { words: 'Done', tone: 'idle' },
  REVIEW: { words: 'In review', tone: 'waiting' },
  IN_PROGRESS: { words: 'In progress', tone: 'working' },
  BLOCKED: { words: 'Blocked', tone: 'failed' },
  NOT_STARTED: { words: 'To do', tone: 'off' },
  CANCELLED: { words: 'Cancelled', tone: 'off' },
};

export const TaskState = ({ status }: { status: TaskStatus }) => <State {...STATUSES[status]} />;

export const TaskName = (props: { sessionId: string; id: string; title?: string | null | undefined; tab?: string }) => (
  <a class="task-name" href={taskLink(props.sessionId, props.id, props.tab)}>
    <span class="id">{props.id}</span> <Visible text={props.title ?? ''} />
  </a>
);

/** Cancelled tasks do not count. */
export function Progress({ counts }: { counts: SessionState['task_counts'] }) {
  const parts = (Object.keys(STATUSES) as TaskStatus[]).filter((status) => counts[status] && status !== 'CANCELLED');
  const total = parts.reduce((sum, status) => sum + (counts[status] ?? 0), 0);
  if (total === 0) return null;
  return (
    <div class="progress">
      <div aria-hidden="true">
        {parts.map((status) => (
          <i class={STATUSES[status].tone} style={{ flexGrow: counts[status] }} />
        ))}
      </div>
      <small>
        {[
          `${counts.COMPLETE ?? 0} of ${total} done`,
          ...parts
            .filter((status) => status !== 'COMPLETE' && status !== 'NOT_STARTED')
            .map((status) => `${counts[status]} ${STATUSES[status].words.toLowerCase()}`),
        ].join(' · ')}
      </small>
    </div>
  );
}
