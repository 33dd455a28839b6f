// Which task on the board each entry of an imported list is.
import { createHash } from 'node:crypto';
import { nameKey } from '../../core/names.ts';
import type { ListFormat, Task, TaskSource } from '../../core/task/task.ts';
import type { ImportedList, ImportedTask } from '../../ports/task-lists.ts';

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64').slice(0, 12);

function indexed<Item>(items: readonly Item[], keyOf: (item: Item) => string | null | undefined): Map<string, Item[]> {
  const index = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== null && key !== undefined)
      index
        .set(key, index.get(key) ?? [])
        .get(key)
        ?.push(item);
  }
  return index;
}

export interface Match {
  /** The task that each entry already is. */
  known: Map<ImportedTask, Task>;
  /** The tasks that earlier imports made of this list, by their ids in it. */
  earlier: Map<string, Task[]>;
  isOwn(this: void, task: Task): boolean;
}

/** Gives a function that matches one list. No two entries get one task, even in different lists. */
export function matcherFor(board: readonly Task[], format: ListFormat): (list: ImportedList) => Match {
  const byBoardId = new Map<string | null, Task>(board.map((task) => [task.id, task]));
  const byList = indexed(board, ({ source }) => source && JSON.stringify([source.path, source.format, source.name]));
  const byName = indexed([...byList.values()], ([task]) => task?.source?.name ?? '');
  // Last first, so that `pop` takes namesakes in the board's order.
  const reversed = board.toReversed();
  const unsourced = indexed(reversed, (task) => (task.source || task.issue ? null : nameKey(task.title)));
  const issues = indexed(reversed, ({ issue, title }) => issue && `${issue.number} ${nameKey(title)}`);
  const claimed = new Set<Task>();
  const take = (namesakes: Task[] | undefined): Task | undefined => {
    while (namesakes?.length && claimed.has(namesakes.at(-1) as Task)) namesakes.pop();
    return namesakes?.at(-1);
  };

  return (list) => {
    const candidates =
      list.name === null ? [...byList.values()] : [list.name, ''].flatMap((name) => byName.get(name) ?? []);
    const isSameList = sameListTest(list, format);
    const own = candidates.filter(isSameList).flat().toReversed();
    const earlier = indexed(own, ({ source }) => source?.id && nameKey(source.id));
    const nameless = own.filter(({ source }) => source?.id === null);
    const byImportedTitle = indexed(nameless, ({ imported }) => imported?.title);
    const byTitle = indexed(nameless, ({ title }) => nameKey(title));
    const sameNumber = ({ id }: ImportedTask) => (format === 'ADDER+' ? byBoardId.get(id) : undefined);
    const only = (task: Task | undefined, test: (task: Task) => unknown) => (task && test(task) ? task : undefined);

    const rules: ((entry: ImportedTask) => Task | undefined)[] = [
      // An export has the board's own numbers, whichever lists its tasks came from.
      (entry) => only(sameNumber(entry), ({ title }) => nameKey(title) === nameKey(entry.title)),
      ({ id }) => (id === null ? undefined : take(earlier.get(nameKey(id)))),
      ({ title }) => take(byImportedTitle.get(digestOf(title))) ?? take(byTitle.get(nameKey(title))),
      // Release 0.1.0 recorded no source. It knew a task by its number, or else by its title.
      (entry) => only(sameNumber(entry), ({ source, imported }) => !source && imported),
      ({ id, title, formerTitle = title }) =>
        only(
          take(unsourced.get(nameKey(formerTitle))),
          ({ imported }) => id === null || (imported && format !== 'ADDER+'),
        ),
      ({ id, title }) => (format === 'gh' ? take(issues.get(`${id} ${nameKey(title)}`)) : undefined),
    ];
    const known = new Map<ImportedTask, Task>();
    for (const rule of rules) {
      for (const entry of list.tasks) {
        const task = known.has(entry) ? undefined : rule(entry);
        if (!task || claimed.has(task)) continue;
        known.set(entry, task);
        claimed.add(task);
      }
    }
    const owned = new Set(own);
    return { known, earlier, isOwn: (task) => !task.source || owned.has(task) };
  };
}

/** A list at another path is this one, moved or copied, if their tasks mostly agree. */
function sameListTest({ path, tasks }: ImportedList, format: ListFormat): (group: Task[]) => boolean {
  const titleOf = new Map(tasks.map(({ id, title }) => [id, digestOf(title)]));
  const titles = new Set(tasks.map(({ title }) => digestOf(title)));
  return (group) => {
    const source: TaskSource | undefined = group[0]?.source;
    if (source?.path === path) return true;
    if (source?.format !== format) return false;
    const shared = group.filter((task) => task.source?.id && titleOf.has(task.source.id));
    const agreeing = shared.filter((task) => titleOf.get(task.source?.id ?? null) === task.imported?.title);
    if (shared.length > 0) return agreeing.length * 2 > shared.length;
    const namesakes = group.filter((task) => !task.source?.id && titles.has(task.imported?.title ?? ''));
    return namesakes.length * 2 > Math.min(group.length, tasks.length);
  };
}
