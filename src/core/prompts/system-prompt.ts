import type { PreservedState } from '../agent/preserved-state.ts';
import type { Task } from '../task/task.ts';
import { quotedLines } from '../text.ts';

interface Parts {
  method: string;
  name: string;
  specialization: string | null;
  workplace: string | null;
  suffix: string | null;
  handOver: string | null;
}

export function systemPrompt({ method, name, specialization, workplace, suffix, handOver }: Parts): string {
  return [
    method.includes('[Agent_Name]') ? null : `You are ${name}.`,
    method.replaceAll('[Agent_Name]', name),
    specialization && `## Your specialization\n\n${specialization}`,
    workplace,
    suffix,
    handOver,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** How things stand as the new conversation starts. */
export interface Present {
  task: Pick<Task, 'id' | 'title' | 'status'> | undefined;
  git: string | null;
}

export function handOverText({ context }: PreservedState, { task, git }: Present): string {
  const { last_exchanges: exchanges } = context.custom_state;
  const files = context.active_files.map((path) => `- ${path}`).join('\n');
  return [
    '## Hand-over from your previous conversation',
    'That conversation was cleared. This is a record of it, not a request: wait for the next message, and read a file again before you rely on it.',
    task?.status === 'IN_PROGRESS' &&
      `Your task is ${task.id}: ${task.title}. list_tasks with its task_id gives its description.`,
    task?.status === 'REVIEW' && `You have handed in ${task.id}: ${task.title}. It waits for its review or its check.`,
    git && `Git, as this conversation starts:\n${quotedLines(git)}`,
    files && `Files that you read or wrote:\n${files}`,
    ...exchanges.map(
      ({ message, response, state }) =>
        `You were sent:\n${quotedLines(message)}\n` +
        (response ? `You replied:\n${quotedLines(response)}` : `You gave no reply (${state}).`),
    ),
  ]
    .filter(Boolean)
    .join('\n\n');
}
