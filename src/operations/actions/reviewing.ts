import type { Agent } from '../../core/agent/agent.ts';
import { operationError } from '../../core/errors.ts';
import type { MessageId, SessionId } from '../../core/names.ts';
import { changesText } from '../../core/prompts/repair-prompts.ts';
import { isOpen, nameOf, type Review, type Submission, type SubmissionId } from '../../core/submission/submission.ts';
import type { Context } from '../../engine/context.ts';
import { recordReview } from '../../engine/landing/outcomes.ts';
import { enqueue } from '../../engine/messages.ts';
import { landingOf, worktreeOf } from '../../engine/work/worktrees.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { lapse } from './merge-progress.ts';
import { requireNotLanded } from './merging.ts';
import { findWork, mayHaveChanged, requireOwnWork, type Target, type Which } from './work-target.ts';

export async function review(context: Context, { agent, submission }: Target, path: string | undefined) {
  const isLive = agent && (!submission || mayHaveChanged(context, agent, submission));
  const offer = isLive ? undefined : submission?.offer;
  const owner = submission ?? { ...agent, agentId: agent.id, agentName: agent.name, worktree: worktreeOf(agent) };
  if (offer === null) throw operationError(`That work could not be read. ${submission?.error}`);
  const worktree = isLive ? worktreeOf(agent) : owner.worktree;
  const landing = landingOf(context, isLive ? agent : owner);
  const [work, others] = await Promise.all([landing.review(worktree, { path, offer }), neighboursOf(context, owner)]);
  const own = new Set(work.files.map((file) => file.path));
  const overlaps = others
    .map(({ name, files }) => ({ name, files: files.filter((file) => own.has(file)) }))
    .filter(({ files }) => files.length > 0);
  return { ...work, agentName: owner.agentName, sessionId: owner.sessionId, worktree, overlaps };
}

function neighboursOf(
  context: Context,
  { agentId, sessionId, worktree }: Pick<Submission, 'agentId' | 'sessionId' | 'worktree'>,
) {
  const homeOf = (id: SessionId) => context.store.sessions.find(id)?.host;
  const filesOf = async (other: Agent) => ({
    name: other.name,
    // Another agent's broken folder is no reason to withhold this review.
    files: await landingOf(context, other)
      .changedFiles(worktreeOf(other))
      .catch((): string[] => []),
  });
  const neighbours = context.store.agents
    .all()
    .filter(
      (other) => other.id !== agentId && homeOf(other.sessionId) === homeOf(sessionId) && context.sites.isUp(other),
    )
    .filter(({ worktree: theirs }) => theirs?.made && !theirs.holdsReview && theirs.commonDir === worktree.commonDir);
  return Promise.all(neighbours.map(filesOf));
}

/** By an agent's name, that of its last merge will do, since a submission that failed its check is no longer open. */
export function checkLogOf({ store }: Context, { agent, submission }: Target, which: Which): string | null {
  const last = which.agent_name !== undefined && agent ? store.submissions.lastMerged(agent.id) : undefined;
  const checkId = submission?.checkId ?? last?.checkId;
  return (checkId && store.submissions.log(checkId)) ?? null;
}

/** Loose work has no task to go back to, so its author only gets a message. */
export async function requestChanges(
  team: Team,
  call: Call,
  which: Which,
  remarks: Pick<Review, 'comments' | 'lines'>,
) {
  const { store } = team;
  const id = call.once((): SubmissionId | MessageId => {
    const { agent, submission } = findWork(team, which);
    const given: Review = { ...remarks, by: 'caller', verdict: 'request_changes', at: team.clock.now() };
    if (submission && !isOpen(submission))
      throw operationError(
        `${nameOf(submission)} is ${submission.state}, so it cannot be sent back. Send its agent a message instead.`,
      );
    if (submission) recordReview(team, submission, given);
    lapse(team, agent, call.caller);
    if (!agent || submission?.taskId) return submission?.id as SubmissionId;
    requireOwnWork(agent);
    return enqueue(team, agent, { header: '', text: changesText(null, given) }, { source: 'caller' });
  });
  const message = store.messages.get(id);
  if (message) return { agentName: message.agentName, messageId: message.id, submission: null };
  const submission = await requireNotLanded(team, call, id as SubmissionId);
  return { agentName: submission.agentName, messageId: null, submission };
}
