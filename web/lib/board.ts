import { useMemo } from 'preact/hooks';
import { outlookOf, type Outlook } from '../../src/core/task/order.ts';
import type { TaskId } from '../../src/core/task/task.ts';
import type { ResultOf } from '../../src/operations/catalog.ts';
import { call } from './api.ts';
import { useLoaded } from './hooks.ts';
import type { SessionState } from './team.ts';

export type BoardTask = ResultOf<'read_board'>['tasks'][number];

export interface Board extends Outlook {
  tasks: BoardTask[];
  byId: Map<TaskId, BoardTask>;
}

export function useBoard({ session_id, revision, cost_usd: cost }: SessionState) {
  const { value, error } = useLoaded(() => call('read_board', { session_id }), [revision, cost]);
  const board = useMemo((): Board | undefined => {
    const tasks = value?.tasks;
    return tasks && { tasks, byId: new Map(tasks.map((task) => [task.id, task])), ...outlookOf(tasks) };
  }, [value]);
  return { board, error };
}

/** Why it can never start, if that is so. */
export function strandingOf({ stranded, byId }: Board, id: TaskId): string | null {
  const cause = stranded.get(id);
  return cause ? `Can never start: ${cause} ${byId.has(cause) ? 'is cancelled' : 'does not exist'}` : null;
}

export function hasWords({ id, title, assignee }: BoardTask, search: string): boolean {
  const text = `${id} ${title} ${assignee ?? ''}`.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
