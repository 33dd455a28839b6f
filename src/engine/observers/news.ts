import { runOf, type Agent } from '../../core/agent/agent.ts';
import { heldReason } from '../../core/agent/hold.ts';
import { activityOf, errorOf, statusOf } from '../../core/agent/state.ts';
import type { SessionId } from '../../core/names.ts';
import { isStalled, nameOf, STALLED_FAILURES } from '../../core/submission/submission.ts';
import type { Records } from '../context.ts';
import { hasNothingPending } from '../work/board.ts';

/** Something that the user would want to hear of. It keeps its key for as long as it is true. */
export interface News {
  key: string;
  headline: string;
  detail: string;
  /** A call that is waiting for the agent reports this itself. */
  onlyIfUnwatched?: boolean;
}

const HOLDS = {
  outage: 'cannot reach the model',
  usage_limit: 'has met a usage limit',
  login: 'needs you to log in',
  budget: 'has used its budget',
};
const MOST_BLOCKED = 200;

export function newsOfAgent(records: Records, agent: Agent): News[] {
  const { store } = records;
  const { id, name } = agent;
  const news: News[] = agent.requests.map((request) => ({
    key: request.id,
    headline: `${name} needs you`,
    detail: request.summary,
  }));
  if (statusOf(agent) === 'ERROR')
    return [{ key: `error ${agent.since}`, headline: `${name} has failed`, detail: errorOf(agent) ?? '' }];
  const held = heldReason(agent);
  // The session's own news says it once.
  if (agent.isSessionOverBudget) return news;
  if (held) return [...news, { key: held, headline: `${name} ${HOLDS[held]}`, detail: 'Its messages wait.' }];

  if (agent.isStalled)
    return [...news, { key: 'stalled', headline: `${name}'s work is held up`, detail: agent.warnings.retry ?? '' }];

  const dialog = activityOf(agent) === 'needs_input' && news.length === 0 && runOf(agent)?.live.dialog;
  if (dialog)
    return [{ key: `dialog ${dialog}`, headline: `${name} needs you`, detail: 'A dialog is open in its tab.' }];

  const last = store.messages.lastEnded(id, 0);
  // The person who typed a prompt, or cut a turn short, knows how it went.
  if (!last || last.source === 'person') return news;
  if (last.stage === 'failed')
    news.push({
      key: last.id,
      headline: `A message to ${name} failed`,
      detail: last.error ?? '',
      onlyIfUnwatched: true,
    });
  if (last.stage === 'answered' && activityOf(agent) === 'idle' && hasNothingPending(records, agent)) {
    news.push({ key: last.id, headline: `${name} has finished`, detail: agent.lastReply ?? '', onlyIfUnwatched: true });
  }
  return news;
}

export function newsOfSession({ store }: Records, id: SessionId): News[] {
  const blocked = store.tasks
    .withStatus(id, 'BLOCKED', MOST_BLOCKED)
    // One that the user blocked has no note.
    .flatMap((task) =>
      task.note ? { key: `${task.id} ${task.briefedTick}`, headline: `${task.id} is blocked`, detail: task.note } : [],
    );
  const stuck = store.submissions.troubledIn(id).flatMap((submission) => {
    const { passedOverBy, state, error } = submission;
    const key = `${submission.id} ${state === 'in_review' ? passedOverBy.length : 'stalled'}`;
    const isStuck = isStalled(submission) || (state === 'in_review' && passedOverBy.length > 0 && error !== null);
    return isStuck ? { key, headline: `${nameOf(submission)} is held up`, detail: error ?? '' } : [];
  });
  const pulls = store.sessions.find(id)?.remote ? store.pulls.open().filter(({ sessionId }) => sessionId === id) : [];
  const opened = pulls.flatMap(({ branch, taskId, link }) =>
    link ? { key: branch, headline: `${taskId} has a pull request`, detail: link.url } : [],
  );
  const trouble = pulls.flatMap((pull) =>
    pull.trouble && pull.trouble.failures >= STALLED_FAILURES ? pull.trouble.error : [],
  );
  const lost = trouble
    .slice(0, 1)
    .map((detail) => ({ key: 'forge', headline: 'Pull requests cannot be followed', detail }));
  const isSpent = store.agents.overBudgetIn(id).length > 0;
  const budget = isSpent
    ? [
        {
          key: 'budget',
          headline: `${store.sessions.find(id)?.name} has used its budget`,
          detail: 'Its agents are held.',
        },
      ]
    : [];
  return [...budget, ...blocked, ...stuck, ...opened, ...lost];
}
