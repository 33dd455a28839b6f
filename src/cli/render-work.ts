import type { TaskStatus } from '../core/task/task.ts';
import { counted } from '../core/text.ts';
import type { ResultOf } from '../operations/catalog.ts';
import type { TaskView } from '../operations/task-views.ts';
import { hint, lines, warnings } from './render-parts.ts';
import { colour, indent, safe, safeLine, table, tick } from './style.ts';

const PAINTS: Partial<Record<TaskStatus, (text: string) => string>> = {
  IN_PROGRESS: colour.cyan,
  REVIEW: colour.yellow,
  BLOCKED: colour.red,
  COMPLETE: colour.green,
};

const statusWords = (status: string): string => status.toLowerCase().replace('_', ' ');

export const countsText = (counts: Partial<Record<TaskStatus, number>>): string =>
  Object.entries(counts)
    .map(([status, count]) => `${count} ${statusWords(status)}`)
    .join(', ');

function taskTable(tasks: TaskView[]): string {
  const rows = tasks.map((task) => [
    task.task_id,
    (PAINTS[task.status] ?? colour.dim)(statusWords(task.status)),
    task.priority.toLowerCase(),
    safeLine(task.assignee ?? '-', 20),
    safeLine(task.waiting_for.join(' ') || '-', 24),
    safeLine(task.title, 200),
  ]);
  const notes = tasks.flatMap(({ task_id: id, note }) => (note ? `${id}: ${note}` : []));
  return lines(table(['TASK', 'STATUS', 'PRIORITY', 'WITH', 'WAITS FOR', 'TITLE'], rows), ...warnings(notes));
}

const paintDiff = (diff: string): string =>
  safe(diff).replaceAll(/^(diff |@@|\+|-).*$/gm, (line, start: string) => {
    if (start === '+' || start === '-') return (start === '+' ? colour.green : colour.red)(line);
    return (start === '@@' ? colour.cyan : colour.bold)(line);
  });

export const WORK_RENDERERS = {
  review_work(review: ResultOf<'review_work'>) {
    const { agent_name: name, base, conflicts } = review;
    const title = `${colour.bold(name)} on ${safe(review.branch)}, against ${safe(base)}`;
    if (review.file_count === 0) return `${title}: nothing to merge.`;
    return lines(
      `${title}: ${counted(review.commit_count, 'commit')}, ${counted(review.file_count, 'file')}${review.uncommitted ? ', not all committed' : ''}`,
      ...review.commits.map(({ commit, subject }) => indent(`${hint(commit.slice(0, 8))} ${safeLine(subject, 100)}`)),
      `\n${paintDiff(review.diff)}`,
      ...warnings(review.left_out.map((path) => `${path} is too large for the diff, and was left out`)),
      ...warnings(review.overlaps.map((other) => `${other.agent_name} also changed ${other.files.join(', ')}`)),
      conflicts.length > 0
        ? `${colour.red('✗')} It conflicts with ${safe(base)} in ${safe(conflicts.join(', '))}`
        : hint(`It merges cleanly. Next: muster merge ${name}`),
    );
  },

  merge_work: ({ agent_name: name, commit, nothing_to_merge: wasEmpty }: ResultOf<'merge_work'>) =>
    tick(wasEmpty ? `${name} has nothing to merge` : `${name}'s work is merged, as of ${commit?.slice(0, 8)}`),

  add_tasks: ({ tasks, task_count: count, warnings: texts }: ResultOf<'add_tasks'>) =>
    lines(
      tick(`${counted(count, 'task')} on the board`),
      count > 0 && taskTable(tasks),
      ...warnings(texts),
      tasks.some(({ status }) => status === 'IN_PROGRESS') && hint('Next: muster wait'),
    ),

  list_tasks({ tasks }: ResultOf<'list_tasks'>) {
    const pages: (TaskView & { description?: string; summary?: string | null })[] = tasks;
    const [first] = pages;
    if (!first) return lines('The board is empty.', hint('Next: muster tasks add --help'));
    if (first.description === undefined) return taskTable(pages);
    return lines(
      taskTable([first]),
      `\n${safe(pages.map(({ description }) => description).join(''))}`,
      first.summary && `\nSummary: ${safe(first.summary)}`,
    );
  },

  update_task: (task: ResultOf<'update_task'>) => lines(taskTable([task]), ...warnings(task.warnings)),

  export_tasks: ({ task_count: count, export_path: path }: ResultOf<'export_tasks'>) =>
    tick(`Wrote ${counted(count, 'task')} to ${safe(path)}`),
};
