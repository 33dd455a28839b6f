import type { PreservedState } from '../agent/preserved-state.ts';
import { quotedLines } from '../text.ts';

interface Role {
  method: string;
  name: string;
  specialization: string | null;
  workplace: string | null;
  suffix: string | null;
  handOver: string | null;
}

export function systemPrompt({ method, name, specialization, workplace, suffix, handOver }: Role): string {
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

export function handOverText({ context }: PreservedState): string {
  const { task_id: taskId, last_exchanges: exchanges } = context.custom_state;
  const files = context.active_files.map((path) => `- ${path}`).join('\n');
  return [
    '## Hand-over from your previous conversation',
    'That conversation was cleared. This is a record of it, not a request: wait for the next message, and read a file again before you rely on it.',
    taskId && `Your task is ${taskId}.`,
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
