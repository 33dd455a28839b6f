// Where each task of a dependency graph is drawn: in the column after its last dependency, near the rows of those.
import { indexed } from '../../src/core/indexed.ts';
import type { Planned } from '../../src/core/task/order.ts';
import type { TaskId } from '../../src/core/task/task.ts';

export interface Cell {
  column: number;
  row: number;
}

/** The tasks of `topRow` get the first row. Dependencies that are not among `tasks` do not count. */
export function layOut(tasks: readonly Planned[], topRow: ReadonlySet<TaskId>): Map<TaskId, Cell> {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const columns = new Map<TaskId, number>();
  const columnOf = (id: TaskId): number => {
    const task = byId.get(id);
    if (task && !columns.has(id)) columns.set(id, 1 + Math.max(-1, ...task.dependsOn.map(columnOf)));
    return columns.get(id) ?? -1;
  };
  const cells = new Map<TaskId, Cell>();
  const wishOf = ({ id, dependsOn }: Planned) => {
    const rows = dependsOn.flatMap((need) => cells.get(need)?.row ?? []);
    return topRow.has(id) ? -1 : rows.reduce((sum, row) => sum + row / rows.length, 0);
  };
  const byColumn = indexed(tasks, ({ id }) => String(columnOf(id)));
  for (let column = 0; column < byColumn.size; column++) {
    let row = -1;
    for (const task of (byColumn.get(String(column)) ?? []).toSorted((a, b) => wishOf(a) - wishOf(b))) {
      row = Math.max(row + 1, Math.floor(wishOf(task)));
      cells.set(task.id, { column, row });
    }
  }
  return cells;
}
