// What happened to an agent that its messages do not show.
import type { Agent } from './agent.ts';
import { heldReason, type HeldReason } from './hold.ts';
import { errorOf } from './state.ts';

export type Mark =
  | { type: 'cleared' | 'paused' | 'crashed' | 'stopped' }
  | { type: 'new_conversation'; wasToldOfLast: boolean }
  | { type: 'held'; reason: Exclude<HeldReason, 'budget'> }
  /** `budgetUsd` is null if it is the session's budget that is used up. */
  | { type: 'over_budget'; budgetUsd: number | null }
  | { type: 'failed'; error: string };

export function marksBetween(before: Agent, after: Agent): Mark[] {
  const marks: Mark[] = [];
  const { wanted, conversation } = after;
  const [reason, error] = [heldReason(after), errorOf(after)];
  if (wanted.type !== before.wanted.type && (wanted.type === 'cleared' || wanted.type === 'stopped'))
    marks.push({ type: wanted.type });
  const hadSpoken = !before.conversation || before.conversation.messagesSent > 0;
  if (conversation && hadSpoken && conversation.startedAt !== before.conversation?.startedAt)
    marks.push({ type: 'new_conversation', wasToldOfLast: conversation.restored });
  if (after.pause && !before.pause) marks.push({ type: 'paused' });
  if (after.crashes > before.crashes) marks.push({ type: 'crashed' });
  if (error !== null && errorOf(before) === null) marks.push({ type: 'failed', error });
  if (reason === null || reason === heldReason(before)) return marks;
  const budgetUsd = after.isSessionOverBudget ? null : after.budgetUsd;
  return [...marks, reason === 'budget' ? { type: 'over_budget', budgetUsd } : { type: 'held', reason }];
}
