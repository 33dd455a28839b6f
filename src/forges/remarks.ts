import * as z from 'zod';
import type { Remark } from '../core/forge/sightings.ts';
import { authorSchema, text, time, type RawRemark } from './dialect.ts';

export const commentSchema = z.object({ id: z.number(), user: authorSchema, body: text, created_at: time });
type Comment = z.output<typeof commentSchema>;

export const reviewSchema = z.object({
  id: z.number(),
  user: authorSchema,
  body: text,
  state: z.string(),
  submitted_at: time.nullish(),
});
type Review = z.output<typeof reviewSchema>;

export interface LineComment extends Comment {
  path: string;
  line: number | null;
}

/** By GitHub's name for a state and by Gitea's. A review in any other state is not yet, or no longer, in force. */
const KINDS = new Map<string, Remark['kind']>([
  ['APPROVED', 'approval'],
  ['CHANGES_REQUESTED', 'changes_requested'],
  ['REQUEST_CHANGES', 'changes_requested'],
  ['COMMENTED', 'comment'],
  ['COMMENT', 'comment'],
]);

export const isInForce = ({ state }: Review): boolean => KINDS.has(state);

export const remarkOfComment = ({ id, user, body, created_at }: Comment): RawRemark => ({
  id: `comment-${id}`,
  author: user,
  kind: 'comment',
  body,
  path: null,
  line: null,
  at: created_at,
});

export function remarksOfReview(review: Review, comments: readonly LineComment[]): RawRemark[] {
  const kind = KINDS.get(review.state);
  if (!kind) return [];
  const { user: author, body } = review;
  const at = review.submitted_at ?? 0;
  const lines = comments
    .toSorted((a, b) => a.id - b.id)
    .map((comment) => ({
      ...remarkOfComment(comment),
      id: `line-${comment.id}`,
      // Gitea files a reply under the review that it answers, but the verdict is the reviewer's alone.
      kind: comment.user.login === author.login ? kind : 'comment',
      path: comment.path,
      line: comment.line,
      at: Math.max(comment.created_at, at),
    }));
  // A forge makes an empty review to hold a lone comment on a line.
  if (kind === 'comment' && !body.trim()) return lines;
  return [{ id: `review-${review.id}`, author, kind, body, path: null, line: null, at }, ...lines];
}
