import * as z from 'zod';
import { validationError } from '../core/errors.ts';
import type { Review } from '../core/submission/submission.ts';
import { PRIORITIES, TASK_LIMITS } from '../core/task/task.ts';

const name = z.string().max(200);

export const agentName = name.describe('Such as Agent_1');
export const sessionId = name.describe("The session's id or name");
export const identifier = name;
export const identifiers = z.array(name).min(1).max(1000);
export const offset = z.int().min(0).default(0).describe('next_offset of the previous result');
export const timeoutSeconds = z.number().min(0).default(30);

export const whichWork = {
  agent_name: agentName.optional().describe('Means its oldest open submission, or else its loose work'),
  session_id: sessionId.optional().describe('With task_id, in place of agent_name'),
  task_id: identifier.optional().describe('Such as TASK_3'),
};

export const taskOrder = z.strictObject({
  title: z
    .string()
    .trim()
    .min(1)
    .max(TASK_LIMITS.titleCharacters)
    .refine((title) => !/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]/u.test(title), 'a title is one line; put the rest in description'),
  description: z.string().optional().describe('All that the agent needs to know'),
  priority: z.enum(PRIORITIES).optional().describe('Default: MEDIUM'),
  depends_on: z
    .array(z.string().max(TASK_LIMITS.titleCharacters))
    .max(TASK_LIMITS.dependencies)
    .optional()
    .describe('Task ids, or titles of other tasks'),
});

const lineComment = z.strictObject({
  path: z.string().min(1).max(1000),
  line: z.int().min(1),
  comment: z.string().min(1).max(2000),
});

export const reviewRemarks = {
  comments: z.string().max(20_000).optional().describe('What has to change'),
  lines: z.array(lineComment).max(100).optional().describe('Comments on lines of the changed files'),
};

export function requireRemarks({ comments = '', lines = [] }: Partial<Review>): Pick<Review, 'comments' | 'lines'> {
  if (comments.trim() === '' && lines.length === 0)
    throw validationError('Say what has to change, in comments or lines.');
  return { comments, lines };
}
