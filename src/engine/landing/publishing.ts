import { operationError } from '../../core/errors.ts';
import { newPull, submissionAt, type PullRequest } from '../../core/forge/pull-request.ts';
import type { PullSighting } from '../../core/forge/sightings.ts';
import type { SessionId } from '../../core/names.ts';
import { pullText } from '../../core/prompts/repair-prompts.ts';
import { pullBody, pullBranch, titleOf } from '../../core/submission/messages.ts';
import type { Fixed } from '../../core/submission/submission.ts';
import { baseName } from '../../core/worktree.ts';
import type { Forge } from '../../ports/forge.ts';
import type { Context } from '../context.ts';
import { findSession } from '../lookups.ts';
import { changeSubmission, changeTask } from '../transitions.ts';
import { landingOf } from '../work/worktrees.ts';
import { recordLanded, recordSetback, taskOf } from './outcomes.ts';
import { changePull } from './records.ts';

export function forgeOf(context: Context, sessionId: SessionId): Forge {
  const { remote, name } = findSession(context, sessionId);
  if (!remote) throw new Error(`Session ${name} has no pull requests`);
  return context.forges(remote);
}

/** Pushes a checked submission to its task's pull request, and opens that if it is the first. It is safe to repeat. */
export async function publish(context: Context, submission: Fixed, confirm: () => void): Promise<void> {
  const { store, clock } = context;
  const { id, sessionId, worktree, offer } = submission;
  const [forge, landing] = [forgeOf(context, sessionId), landingOf(context, submission)];
  const earlier = store.pulls.openFor(sessionId, submission.taskId);
  // A push to a pull request that is over would only bring its branch back.
  const seen = earlier?.link && (await forge.readPull(earlier.link.number));
  if (earlier && seen && seen.state !== 'open') return recordPullEnd(context, earlier, seen);
  if (!seen) await forge.verify();
  confirm();
  const task = taskOf(context, submission);
  if (!task) throw operationError('Only the work of a task can be published.');
  const branch = earlier?.branch ?? pullBranch(task, id.slice(-6));
  store.transaction(() => {
    if (!earlier) store.pulls.save(newPull({ sessionId, taskId: task.id, branch }, clock.now()));
    changePull(context, branch, { type: 'pushing', submissionId: id, commit: offer.commit });
  });
  const isPushed = await landing.push(worktree, offer.commit, branch);
  const link =
    earlier?.link ??
    (await forge.openPull({ branch, base: worktree.base, title: titleOf(task), body: pullBody(task) }));
  if (!isPushed) {
    await landing.fetch(worktree, branch);
    const movedBranch = `${worktree.remote}/${branch}`;
    const feedback = pullText(submission, {
      url: link.url,
      movedBranch,
      failed: [],
      remarks: [],
      conflict: null,
      isBehind: false,
    });
    const error = `${movedBranch} has commits that this work lacks, and Muster never forces a push.`;
    const event = { type: 'sent_back', cause: error, feedback, repairOf: 'conflict' } as const;
    return store.transaction(() => {
      changePull(context, branch, { type: 'linked', link });
      recordSetback(context, id, { failure: { state: 'failed', error }, event }, { isFollowed: true });
    });
  }
  store.transaction(() => {
    changePull(context, branch, { type: 'linked', link });
    changePull(context, branch, { type: 'pushed' });
    const { wish } = store.submissions.get(id) ?? {};
    const isAutomatic = store.sessions.find(sessionId)?.autoMerge && !store.pulls.get(branch)?.isHeld;
    const mayMerge = wish && isAutomatic ? { strategy: wish.strategy } : null;
    changeSubmission(context, id, { type: 'published', mayMerge });
    const metadata = { agent_name: submission.agentName, task_id: task.id, branch, url: link.url };
    store.audit.add({ operation: 'published', resource_id: id, success: true, metadata });
  });
}

export async function recordPullEnd(
  context: Context,
  pull: PullRequest,
  seen: Exclude<PullSighting, { state: 'open' }>,
): Promise<void> {
  const { store } = context;
  const { sessionId, taskId, branch, link } = pull;
  const merged = seen.state === 'merged' ? store.submissions.get(submissionAt(pull, seen.head)) : undefined;
  const landed = seen.state === 'merged' && seen.base === merged?.worktree.base ? merged : undefined;
  if (landed && seen.state === 'merged') {
    // The tasks that wait for this one must start from a base that has it.
    const landing = landingOf(context, landed);
    await landing.fetch(landed.worktree);
    if (!(await landing.hasLanded(landed.worktree, seen.commit)))
      throw operationError(
        `${link?.url} is merged, but its commit ${seen.commit} is not on ${baseName(landed.worktree)}.`,
      );
    if (landed.offer && store.agents.get(landed.agentId)?.worktree?.workFor === taskId)
      await landing.recordSquash(landed.worktree, landed.offer, seen.commit);
  }
  store.transaction(() => {
    if (!store.pulls.get(branch)?.isOpen) return;
    changePull(context, branch, { type: 'ended' });
    if (landed && seen.state === 'merged') return recordLanded(context, landed.id, seen.commit);
    const task = store.tasks.get(sessionId, taskId);
    const end = seen.state === 'merged' ? `merged into ${seen.base}, which is not its base` : 'closed without a merge';
    const why = `Its pull request, ${link?.url}, was ${end}. Set it to NOT_STARTED to have it done again.`;
    if (task?.status === 'REVIEW' || task?.status === 'IN_PROGRESS')
      changeTask(context, task, { type: 'blocked', why });
  });
}
