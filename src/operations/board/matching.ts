// Which task on the board each entry of an imported list is. Wherever that is in doubt, the user is warned.
import { indexed } from '../../core/indexed.ts';
import { nameKey, quoted } from '../../core/names.ts';
import type { ListFormat, Task } from '../../core/task/task.ts';
import type { ImportedList, ImportedTask } from '../../ports/task-lists.ts';
import { digestOf, ownerFor, type ImportToMatch } from './known-lists.ts';

/** These never give an id to a second task. In the others, an id is a place in the list, and may shift. */
const WITH_LASTING_IDS: readonly ListFormat[] = ['Backlog.md', 'beads', 'gh'];

export interface Match {
  /** The task that each entry already is. */
  known: Map<ImportedTask, Task>;
  /** The tasks that earlier imports made of this list, by their ids in it. */
  earlier: Map<string, Task[]>;
  isOwn(this: void, task: Task): boolean;
}

type Warn = (text: string) => void;
type Rule = (entry: ImportedTask) => Task | undefined;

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
    const lasts = WITH_LASTING_IDS.includes(format);
    const listed = new Set(list.tasks.map(({ id }) => id && nameKey(id)));
    // A new id with an old title is new work, unless the ids around it have shifted.
    const mayBe = ({ source }: Task, { id }: ImportedTask) =>
      !source?.id ||
      id === null ||
      nameKey(id) === nameKey(source.id) ||
      (!lasts && (listed.has(nameKey(source.id)) || earlier.has(nameKey(id))));
    const alikeIn = (...parts: (keyof Likeness)[]): Rule => {
      const keyIn = (likeness: Likeness) => parts.map((part) => likeness[part]).join(' ');
      const index = indexed(own, (task) => keyIn(likenessOf(task)));
      return (entry) => {
        const task = take(index.get(keyIn(likenessOfEntry(entry))));
        return task && mayBe(task, entry) ? task : undefined;
      };
    };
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
    apply((entry) => sameNumber(entry, (task) => owned.has(task) && !task.source?.id && hasTitle(task, entry)));
    apply(alikeIn('imported', 'under', 'id'));
    apply(alikeIn('imported', 'under'));
    apply(alikeIn('imported', 'id'));
    apply(alikeIn('imported'));
    apply(alikeIn('title'));
    apply(({ id, title, formerTitle = title }) => {
      const task = take(released.get(digestOf(formerTitle)));
      return id !== null && format === 'ADDER+' && task?.status === 'COMPLETE' ? undefined : task;
    });
    apply(({ id, title }) => (id === null ? take(unsourced.get(nameKey(title))) : undefined));
    apply(({ id, title }) => (format === 'gh' ? take(issues.get(`${id} ${nameKey(title)}`)) : undefined));

    const byIdAlone: Rule = (entry) =>
      (entry.id === null ? undefined : earlier.get(nameKey(entry.id))?.find((task) => !claimed.has(task))) ??
      sameNumber(entry, ({ source, imported }) => !source && imported);
    const renamed = list.tasks.filter((entry) => !known.has(entry) && byIdAlone(entry)).length;
    if (lasts || renamed <= Math.max(known.size, 1)) apply(byIdAlone);
    else
      warn(
        `${renamed} ids in ${list.file} are those of earlier tasks, but with other titles, so it was read as another list. Cancel any earlier tasks that it replaces.`,
      );
    const left = own.filter((task) => task.source?.id === null && !claimed.has(task));
    if (left[0] && list.tasks.some((entry) => !known.has(entry)))
      warn(
        `${left[0].id}, ${quoted(left[0].title)}, is no longer in its list${left.length > 1 ? `, nor are ${left.length - 1} more` : ''}. If it was reworded, the board now has it twice: cancel one.`,
      );
    return { known, earlier, isOwn: (task) => !task.source || owned.has(task) };
  };
}

interface Likeness {
  /** The title at the last import, and the title now. */
  imported: string | undefined;
  title: string;
  under: string | undefined;
  id: string;
}

const likenessOf = ({ imported, title, source }: Task): Likeness => ({
  imported: imported?.title,
  title: nameKey(title),
  under: source?.under,
  id: nameKey(source?.id ?? ''),
});

const likenessOfEntry = ({ title, under, id }: ImportedTask): Likeness => ({
  imported: digestOf(title),
  title: nameKey(title),
  under: digestOf(under ?? ''),
  id: nameKey(id ?? ''),
});

const hasTitle = (task: Task, { title }: ImportedTask): boolean =>
  nameKey(task.title) === nameKey(title) || task.imported?.title === digestOf(title);
