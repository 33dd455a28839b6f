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

function stageOf({ status, submission }: TaskView): string {
  if (!submission) return statusWords(status);
  const { state, position } = submission;
  if (status === 'IN_PROGRESS' && state === 'returned') return state;
  return status === 'REVIEW'
    ? statusWords(state) + (state === 'queued' && position ? ` (${position})` : '')
    : statusWords(status);
}

function submissionLines({ task_id: id, status, submission }: TaskView): string[] {
  if (!submission || (status !== 'REVIEW' && status !== 'IN_PROGRESS')) return [];
  const { pull_request_url: url, waiting_for: reason, error, reviewer } = submission;
  const words = [url, reason, reviewer && `${reviewer} is reviewing it.`, error].filter(Boolean).join(' ');
  return words ? [hint(`${id}: ${safeLine(words, 300)}`)] : [];
}

function taskTable(tasks: TaskView[]): string {
  const rows = tasks.map((task) => [
    task.source_id && task.source_id !== task.task_id
      ? `${task.task_id} (${safeLine(task.source_id, 24)})`
      : task.task_id,
    (PAINTS[task.status] ?? colour.dim)(stageOf(task)),
    task.priority.toLowerCase(),
    safeLine(task.assignee ?? '-', 20),
    safeLine(task.waiting_for.join(' ') || '-', 24),
    safeLine(task.title, 200),
  ]);
  const notes = tasks.flatMap(({ task_id: id, note }) => (note ? `${id}: ${note}` : []));
  return lines(
    table(['TASK', 'STATUS', 'PRIORITY', 'WITH', 'WAITS FOR', 'TITLE'], rows),
    ...tasks.flatMap(submissionLines),
    ...warnings(notes),
  );
}

const paintDiff = (diff: string): string =>
  safe(diff).replaceAll(/^(diff |@@|\+|-).*$/gm, (line, start: string) => {
    if (start === '+' || start === '-') return (start === '+' ? colour.green : colour.red)(line);
    return (start === '@@' ? colour.cyan : colour.bold)(line);
  });

export const WORK_RENDERERS = {
  review_work(review: ResultOf<'review_work'>) {
    const { agent_name: name, base_ref: base, task_id: taskId, submission, conflicts } = review;
    if (review.log !== null) return safe(review.log);
    const title = `${colour.bold(name)} on ${safe(taskId ?? review.branch)}, against ${safe(base)}`;
    const target = taskId ? `--session ${review.session_id} --task ${taskId}` : name;
    const next =
      (submission?.state ?? 'in_review') === 'in_review'
        ? `Next: muster merge ${target} --revision ${review.revision}`
        : `It is ${statusWords(submission?.state ?? '')}.`;
    if (review.file_count === 0) return lines(`${title}: nothing to merge.`, taskId && hint(next));
    return lines(
      `${title}: ${counted(review.commit_count, 'commit')}, ${counted(review.file_count, 'file')}${review.uncommitted ? ', not all committed' : ''}`,
      ...review.commits.map(({ commit, subject }) => indent(`${hint(commit.slice(0, 8))} ${safeLine(subject, 100)}`)),
      `\n${paintDiff(review.diff)}`,
      ...(submission?.reviews ?? []).map(
        ({ by, verdict, comments }) =>
          `${safe(by)}: ${statusWords(verdict)}${comments && `\n${indent(safe(comments))}`}`,
      ),
      ...warnings(review.left_out.map((path) => `${path} is too large for the diff, and was left out`)),
      ...warnings(review.overlaps.map((other) => `${other.agent_name} also changed ${other.files.join(', ')}`)),
      conflicts.length > 0
        ? `${colour.red('✗')} It conflicts with ${safe(base)} in ${safe(conflicts.join(', '))}`
        : hint(`It merges cleanly. ${next}`),
    );
  },

  merge_work({ agent_name: name, task_id: taskId, state, commit, submission, ...result }: ResultOf<'merge_work'>) {
    const work = `${name}'s work${taskId ? ` on ${taskId}` : ''}`;
    if (state === 'cancelled') return tick(`The merge of ${work} is called off`);
    if (state === 'published')
      return lines(
        tick(`${work} has a pull request: ${safe(result.pull_request_url ?? '')}`),
        ...[submission.waiting_for, submission.error].map((text) => text && hint(safe(text))),
      );
    if (state !== 'merged') return `${work} is ${statusWords(submission.state)}.`;
    if (result.nothing_to_merge)
      return tick(`${name} has nothing to merge${taskId ? `, and ${taskId} is complete` : ''}`);
    return tick(`${work} is merged, as of ${commit?.slice(0, 8)}`);
  },

  request_changes: ({ agent_name: name, task_id: taskId }: ResultOf<'request_changes'>) =>
    tick(taskId ? `${taskId} is sent back, with your comments` : `${name} is sent your comments`),

  add_tasks: ({
    tasks,
    task_count: count,
    dry_run: isDry,
    warnings: texts,
    format,
    counts,
    ready,
  }: ResultOf<'add_tasks'>) =>
    lines(
      isDry
        ? `${counted(count, 'task')} would be on the board. Nothing was changed.`
        : tick(`${counted(count, 'task')} on the board`),
      count > 0 && taskTable(tasks),
      count > tasks.length && `… and ${count - tasks.length} more.`,
      count > 0 && `${format ? `Read as ${format}` : 'As added'}: ${countsText(counts)}, with ${ready} ready to start.`,
      ...warnings(texts),
      !isDry && ready > 0 && tasks.some(({ status }) => status === 'IN_PROGRESS') && hint('Next: muster wait'),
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
