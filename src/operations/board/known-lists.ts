// Which tasks on the board came from an imported list, even if it has moved since.
import { createHash } from 'node:crypto';
import { indexed } from '../../core/indexed.ts';
import type { Task, TaskSource } from '../../core/task/task.ts';
import { counted } from '../../core/text.ts';
import type { Import, ImportedList } from '../../ports/task-lists.ts';

export interface ImportToMatch extends Pick<Import, 'format' | 'lists'> {
  /** The files of earlier imports that are no longer there. */
  gone: ReadonlySet<string>;
}

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64').slice(0, 12);

const keyOf = ({ path, name }: Pick<TaskSource, 'path' | 'name'>): string => JSON.stringify([path, name]);

/** One file of each list that the board has tasks from. */
export const sourceFiles = (board: readonly Task[]): string[] =>
  [...listsOn(board).values()].flatMap(([task]) => task?.source?.file ?? []);

const listsOn = (board: readonly Task[]) => indexed(board, ({ source }) => source && keyOf(source));

/** Gives a function that finds what earlier imports made of a list, wherever it lay then. */
export function ownerFor(board: readonly Task[], { format, lists, gone }: ImportToMatch, warn: (text: string) => void) {
  const onBoard = listsOn(board);
  const imported = new Set(lists.map(keyOf));
  const paths = new Set(lists.map(({ path }) => path));
  const others = [...onBoard].flatMap(([key, tasks]) => {
    const source = tasks[0]?.source;
    return source?.format === format && !imported.has(key) ? { source, tasks } : [];
  });
  const firstWith = new Map<string, string | null>();
  return (list: ImportedList): Task[] => {
    const own = onBoard.get(keyOf(list)) ?? [];
    if (list.isExport) return own;
    const titles = new Set(list.tasks.map(({ title }) => digestOf(title)));
    const copied = [...indexed([...titles], (title) => firstWith.get(title))].find(
      ([, shared]) => shared.length === titles.size,
    );
    if (copied && own.length === 0)
      warn(`Each title of ${list.name} is also in ${copied[0]}. If it is a copy, cancel its tasks.`);
    for (const title of titles) if (!firstWith.has(title)) firstWith.set(title, list.name);
    const moved = others.filter(({ source, tasks }) => {
      // An issue is the same issue in whichever file it is saved.
      if (format === 'gh' && source.name !== null) return source.name === list.name;
      const shared = tasks.filter((task) => titles.has(task.imported?.title ?? '')).length;
      if (own.length > 0 || shared * 2 <= Math.min(tasks.length, list.tasks.length)) return false;
      // A tag that its file no longer has is gone too.
      const isGone = gone.has(source.file) || paths.has(source.path);
      // Features often share most of their titles, such as "Set up" and "Run the tests".
      if (isGone && source.name !== list.name && shared < tasks.length) return false;
      const before = source.name === null ? source.file : `${source.name} in ${source.file}`;
      warn(
        isGone
          ? `The list ${before} is gone, and ${list.file} has most of its titles, so they were read as one list.`
          : `${list.file} shares ${counted(shared, 'title')} with the list ${before}, which is still there, so they were read as two lists. If one is a copy, cancel its tasks.`,
      );
      return isGone;
    });
    return [...moved.flatMap(({ tasks }) => tasks), ...own];
  };
}
