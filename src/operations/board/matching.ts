// Which task on the board each entry of an imported list is. Wherever that is in doubt, the user is warned.
import { createHash } from 'node:crypto';
import { nameKey } from '../../core/names.ts';
import type { ListFormat, Task, TaskSource } from '../../core/task/task.ts';
import { counted } from '../../core/text.ts';
import type { Import, ImportedList, ImportedTask } from '../../ports/task-lists.ts';

/** These never give an id to a second task. In the others, an id is a place in the list, and may shift. */
const WITH_LASTING_IDS: readonly ListFormat[] = ['Backlog.md', 'beads', 'gh'];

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

export interface ImportToMatch extends Pick<Import, 'format' | 'lists'> {
  /** The files of earlier imports that are no longer there. */
  gone: ReadonlySet<string>;
}

type Warn = (text: string) => void;
type Rule = (entry: ImportedTask) => Task | undefined;

const keyOf = ({ path, name }: Pick<TaskSource, 'path' | 'name'>): string => JSON.stringify([path, name]);

/** One file of each list that the board has tasks from. */
export const sourceFiles = (board: readonly Task[]): string[] =>
  [...listsOn(board).values()].flatMap(([task]) => task?.source?.file ?? []);

const listsOn = (board: readonly Task[]) => indexed(board, ({ source }) => source && keyOf(source));

/** Gives a function that matches one list. No two entries get one task, even in different lists. */
export function matcherFor(board: readonly Task[], files: ImportToMatch, warn: Warn): (list: ImportedList) => Match {
  const { format } = files;
  const ownTasksOf = ownerFor(board, files, warn);
  const byBoardId = new Map<string | null, Task>(board.map((task) => [task.id, task]));
  // Last first, so that `pop` takes namesakes in the board's order.
  const reversed = board.toReversed();
  // Release 0.1.0 recorded no source. It knew a task by its number, or else by its title.
  const released = indexed(reversed, ({ source, imported }) => (source ? null : imported?.title));
  const unsourced = indexed(reversed, (task) => (task.source || task.issue ? null : nameKey(task.title)));
  const issues = indexed(reversed, ({ issue, title }) => issue && `${issue.number} ${nameKey(title)}`);
  const claimed = new Set<Task>();
  const take = (namesakes: Task[] | undefined): Task | undefined => {
    while (namesakes?.length && claimed.has(namesakes.at(-1) as Task)) namesakes.pop();
    return namesakes?.at(-1);
  };

  return (list) => {
    const own = ownTasksOf(list).toReversed();
    const owned = new Set(own);
    const earlier = indexed(own, ({ source }) => source?.id && nameKey(source.id));
    const byBoth = indexed(own, ({ source, imported }) => source?.id && `${imported?.title} ${nameKey(source.id)}`);
    const lasts = WITH_LASTING_IDS.includes(format);
    const movable = own.filter(({ source }) => !lasts || source?.id === null);
    const byImportedTitle = indexed(movable, ({ imported }) => imported?.title);
    const byTitle = indexed(movable, ({ title }) => nameKey(title));
    const sameNumber = ({ id }: ImportedTask, test: (task: Task) => unknown) => {
      const task = format === 'ADDER+' ? byBoardId.get(id) : undefined;
      return task && !claimed.has(task) && test(task) ? task : undefined;
    };

    const known = new Map<ImportedTask, Task>();
    const apply = (rule: Rule) => {
      for (const entry of list.tasks) {
        const task = known.has(entry) ? undefined : rule(entry);
        if (!task) continue;
        known.set(entry, task);
        claimed.add(task);
      }
    };
    // An export has the board's own numbers, whichever lists its tasks came from.
    apply((entry) => sameNumber(entry, (task) => (list.isExport || !task.source) && hasTitle(task, entry)));
    apply(({ id, title }) => (id === null ? undefined : take(byBoth.get(`${digestOf(title)} ${nameKey(id)}`))));
    apply((entry) => sameNumber(entry, (task) => owned.has(task) && hasTitle(task, entry)));
    apply(({ title }) => take(byImportedTitle.get(digestOf(title))) ?? take(byTitle.get(nameKey(title))));
    apply(({ title, formerTitle = title }) => take(released.get(digestOf(formerTitle))));
    apply(({ id, title }) => (id === null ? take(unsourced.get(nameKey(title))) : undefined));
    apply(({ id, title }) => (format === 'gh' ? take(issues.get(`${id} ${nameKey(title)}`)) : undefined));

    const byIdAlone: Rule = (entry) =>
      (entry.id === null ? undefined : take(earlier.get(nameKey(entry.id)))) ??
      sameNumber(entry, ({ source, imported }) => !source && imported);
    const renamed = list.tasks.filter((entry) => !known.has(entry) && byIdAlone(entry)).length;
    if (lasts || renamed <= Math.max(known.size, 1)) apply(byIdAlone);
    else
      warn(
        `${renamed} ids in ${list.file} are those of earlier tasks, but with other titles, so it was read as another list. Cancel any earlier tasks that it replaces.`,
      );
    return { known, earlier, isOwn: (task) => !task.source || owned.has(task) };
  };
}

const hasTitle = (task: Task, { title }: ImportedTask): boolean =>
  nameKey(task.title) === nameKey(title) || task.imported?.title === digestOf(title);

/** Gives a function that finds what earlier imports made of a list, wherever it lay then. */
function ownerFor(board: readonly Task[], { format, lists, gone }: ImportToMatch, warn: Warn) {
  const onBoard = listsOn(board);
  const imported = new Set(lists.map(keyOf));
  const paths = new Set(lists.map(({ path }) => path));
  const others = [...onBoard].flatMap(([key, tasks]) => {
    const source = tasks[0]?.source;
    return source?.format === format && !imported.has(key) ? { source, tasks } : [];
  });
  return (list: ImportedList): Task[] => {
    const own = onBoard.get(keyOf(list)) ?? [];
    if (list.isExport) return own;
    const titles = new Set(list.tasks.map(({ title }) => digestOf(title)));
    const moved = others.filter(({ source, tasks }) => {
      // An issue is the same issue in whichever file it is saved.
      if (format === 'gh' && source.name !== null) return source.name === list.name;
      const shared = tasks.filter((task) => titles.has(task.imported?.title ?? '')).length;
      if (own.length > 0 || shared * 2 <= Math.min(tasks.length, list.tasks.length)) return false;
      // A tag that its file no longer has is gone too.
      const isGone = gone.has(source.file) || paths.has(source.path);
      const before = source.name === null ? source.file : `${source.name} in ${source.file}`;
      warn(
        isGone
          ? `The list ${before} is gone, and ${list.file} has its titles, so they were read as one list.`
          : `${list.file} shares ${counted(shared, 'title')} with the list ${before}, which is still there, so they were read as two lists. If one is a copy, cancel its tasks.`,
      );
      return isGone;
    });
    return [...moved.flatMap(({ tasks }) => tasks), ...own];
  };
}
