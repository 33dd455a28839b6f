import type { TaskSheet } from '../core/task/task.ts';
import { oneLine } from '../core/text.ts';
import { DESCRIPTION_MARK, escapeLine, escapeText } from './exact-text.ts';
import { assigneeOf } from './values.ts';

/** File contents by relative path. Parsing them gives the same sheets, in the same order. */
export function exportTaskFiles(tasks: readonly TaskSheet[]): Record<string, string> {
  const files: Record<string, string> = { 'TODO.md': todoFile(tasks) };
  for (const task of tasks) files[pathOf(task)] = taskFile(task);
  return files;
}

const pathOf = ({ id }: TaskSheet): string => `tasks/${id}.md`;
const dependencyText = ({ dependsOn }: TaskSheet): string => dependsOn.join(', ') || 'None';

function assigneeText({ assignee }: TaskSheet): string {
  if (assignee === null) return 'Unassigned';
  if (/^[\p{L}\p{N}_ .@'-]+$/u.test(assignee) && assigneeOf(assignee) === assignee) return assignee;
  const unicodeEscape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `"${assignee.replaceAll(/["\\|:：<]|[^\S ]|(?<= ) |(?<=depends|blocked) |[\p{Cc}\p{Cs}\u200b]/giu, unicodeEscape)}"`;
}

const taskFile = (task: TaskSheet): string =>
  [
    `# ${task.id}: ${escapeLine(task.title)}`,
    '',
    `- **Status**: ${task.status}`,
    `- **Priority**: ${task.priority}`,
    `- **Assigned**: ${assigneeText(task)}`,
    `- **Dependencies**: ${dependencyText(task)}`,
    '',
    DESCRIPTION_MARK,
    escapeText(task.description),
    '',
  ].join('\n');

const cell = (text: string): string => escapeText(oneLine(text)).replaceAll(/[\\|<]/g, '\\$&');
const row = (cells: string[]): string => `| ${cells.join(' | ')} |\n`;

function todoFile(tasks: readonly TaskSheet[]): string {
  const columns = ['Task', 'Title', 'Status', 'Priority', 'Assigned', 'Dependencies'];
  const rows = tasks.map((task) => [
    `[${task.id}](${pathOf(task)})`,
    cell(task.title),
    task.status,
    task.priority,
    cell(task.assignee ?? 'Unassigned'),
    dependencyText(task),
  ]);
  const table = [columns, columns.map(() => '---'), ...rows].map(row).join('');
  return `# Tasks\n\nTo change a task, edit its own file: on import, that file wins over this table.\n\n${table}`;
}
