// What is written down only so that people can look back on it.
import type { Agent } from '../core/agent/agent.ts';
import { marksBetween } from '../core/agent/marks.ts';
import { shownState } from '../core/agent/state.ts';
import { stateWords } from '../core/agent/status.ts';
import type { Records } from './context.ts';

export function recordHistory(records: Records, before: Agent, after: Agent): void {
  const { store, clock } = records;
  for (const mark of marksBetween(before, after)) store.marks.add(after.id, { ...mark, time: clock.now() });
  if (after.tick !== before.tick || after.requests.length !== before.requests.length) recordLane(records, after);
}

/** An agent at a start-up dialog, or one whose work is in review, is waiting, whatever its state is called. */
export function recordLane({ store, clock }: Records, agent: Agent): void {
  const words = agent.requests.length > 0 ? 'needs input' : stateWords(shownState(agent));
  const isInReview =
    words === 'idle' &&
    (store.tasks.heldBy(agent.id)?.status === 'REVIEW' ||
      (agent.worktree !== null && store.submissions.activeBy(agent.id).some(({ state }) => state === 'in_review')));
  store.timeline.add(agent, isInReview ? 'in review' : words, clock.now());
}
