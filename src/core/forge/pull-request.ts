import type { SessionId } from '../names.ts';
import type { MergePermit, MergeStrategy, Submission, SubmissionId } from '../submission/submission.ts';
import type { TaskId } from '../task/task.ts';
import type { FailedCheck, OpenPull, PullLink, Remark } from './sightings.ts';

/** A task's pull request. Each of the task's later submissions is pushed to it, for as long as it is open. */
export interface PullRequest {
  sessionId: SessionId;
  taskId: TaskId;
  /** On record before the first push, so that no crash leads to a second branch or pull request. */
  branch: string;
  /** Null until the forge has been seen to have it. */
  link: PullLink | null;
  isOpen: boolean;
  /** Oldest first. Each is on record before it is made. */
  pushes: { submissionId: SubmissionId; commit: string; isDone: boolean }[];
  /** The ids of the remarks that an agent has been given. */
  heard: string[];
  changedAt: number;
  /** A caller has called its merge off, which also holds for later pushes. */
  isHeld?: boolean;
  /** Why it is not merged yet, as of the last look. */
  waitingFor: string | null;
  /** That reason does not pass by itself. */
  needsPerson?: boolean;
  /** Its CI, as of the last look. */
  checks?: CiSummary | undefined;
  /** Why the last looks failed. */
  trouble: { error: string; failures: number } | null;
}

export interface CiSummary {
  passed: number;
  pending: number;
  failed: number;
}

export type PullEvent =
  | { type: 'pushing'; submissionId: SubmissionId; commit: string }
  | { type: 'linked'; link: PullLink }
  | { type: 'pushed' }
  | { type: 'heard'; remarks: readonly Remark[] }
  | { type: 'held'; isHeld: boolean }
  | { type: 'looked'; waitingFor: string | null; needsPerson: boolean }
  | { type: 'checks_seen'; checks: CiSummary }
  | { type: 'look_failed'; error: string }
  | { type: 'ended' };

export const newPull = (identity: Pick<PullRequest, 'sessionId' | 'taskId' | 'branch'>, now: number): PullRequest => ({
  ...identity,
  link: null,
  isOpen: true,
  pushes: [],
  heard: [],
  changedAt: now,
  waitingFor: null,
  trouble: null,
});

/** The only way in which a pull request's record changes. */
export function applyToPull(pull: PullRequest, event: PullEvent, now: number): PullRequest {
  switch (event.type) {
    case 'pushing': {
      const { submissionId, commit } = event;
      const others = pull.pushes.filter((push) => push.submissionId !== submissionId);
      return { ...pull, pushes: [...others, { submissionId, commit, isDone: false }] };
    }
    case 'linked':
      return { ...pull, link: event.link };
    case 'pushed': {
      const pushes = pull.pushes.map((push) => (push === pull.pushes.at(-1) ? { ...push, isDone: true } : push));
      return {
        ...pull,
        pushes,
        changedAt: now,
        waitingFor: null,
        needsPerson: false,
        checks: undefined,
        trouble: null,
      };
    }
    case 'heard':
      return { ...pull, heard: [...pull.heard, ...event.remarks.map(({ id }) => id)], waitingFor: null };
    case 'held':
      return event.isHeld === (pull.isHeld ?? false) ? pull : { ...pull, isHeld: event.isHeld };
    case 'looked':
      if (event.waitingFor === pull.waitingFor && !pull.trouble) return pull;
      return { ...pull, waitingFor: event.waitingFor, needsPerson: event.needsPerson, trouble: null };
    case 'checks_seen':
      return JSON.stringify(event.checks) === JSON.stringify(pull.checks) ? pull : { ...pull, checks: event.checks };
    case 'look_failed':
      return { ...pull, trouble: { error: event.error, failures: (pull.trouble?.failures ?? 0) + 1 } };
    case 'ended':
      return { ...pull, isOpen: false, waitingFor: null, trouble: null };
  }
}

/** CI takes a moment to announce itself, and until then a pull request looks as if it had none. */
const CI_START_MS = 20_000;
/** So that they fit in one message. The rest come in the next round. */
const REMARKS_AT_ONCE = 40;
const LOOK_MS = { soonest: 2000, latest: 60_000, each: 1000 };

/** A pull request that has just changed is looked at often, and a quiet one seldom. A forge limits requests, so each of many waits longer. */
export const nextLookMs = ({ changedAt }: PullRequest, now: number, openCount: number): number =>
  Math.max(Math.min(Math.round((now - changedAt) / 10), LOOK_MS.latest), LOOK_MS.soonest, openCount * LOOK_MS.each);

/** The submission that a merge of this head has landed. Someone else may have pushed on top of it. */
export const submissionAt = ({ pushes }: PullRequest, head: string): SubmissionId | undefined =>
  (pushes.findLast(({ commit }) => commit === head) ?? pushes.findLast(({ isDone }) => isDone) ?? pushes[0])
    ?.submissionId;

export type PullAction =
  | { type: 'send_back'; failed: FailedCheck[]; remarks: Remark[]; isBehind: boolean }
  | { type: 'merge'; strategy: MergeStrategy }
  | { type: 'wait'; reason: string; needsPerson: boolean };

/** For an open pull request whose last push is this published submission. */
export function planPull(
  pull: PullRequest,
  submission: Submission,
  seen: OpenPull,
  { now, hasConflict }: { now: number; hasConflict: boolean },
): PullAction {
  const wait = (reason: string) => ({ type: 'wait', reason, needsPerson: true }) as const;
  const passes = (reason: string) => ({ ...wait(reason), needsPerson: false });
  const { mayMerge, offer, worktree } = submission;
  const isOurs = seen.head === offer?.commit;
  if (!isOurs && pull.pushes.some(({ commit }) => commit === seen.head))
    return passes('The forge does not show the last push yet.');
  if (seen.base !== worktree.base) return wait(`Its base has been changed from ${worktree.base} to ${seen.base}.`);
  const remarks = seen.remarks
    .filter(({ mayWrite }) => mayWrite)
    .filter(({ id, kind, body }) => kind !== 'approval' && body.trim() !== '' && !pull.heard.includes(id))
    .slice(0, REMARKS_AT_ONCE);
  const { failed, pending, passed } = seen.checks;
  const isBehind = seen.readiness === 'behind' && mayMerge !== null;
  if (failed.length > 0 || remarks.length > 0 || isBehind || hasConflict)
    return { type: 'send_back', failed, remarks, isBehind };

  if (pending > 0) return passes('Its CI is running.');
  if (!mayMerge) return wait('It waits to be merged on the forge, or with merge_work.');
  const { accepted } = mayMerge;
  const objection = objectionsIn(seen).find(({ id }) => !accepted?.objections.includes(id));
  if (objection) return wait(`${objection.author} asked for changes, and has not approved since.`);
  if (!isOurs && seen.head !== accepted?.head)
    return wait('Someone else has pushed to it. Merge it on the forge, or with merge_work and no revision.');
  if (seen.readiness === 'blocked') return wait("The forge's rules do not allow the merge yet.");
  if (seen.readiness !== 'ready') return wait('The forge does not show that it can be merged.');
  if (passed === 0 && now - pull.changedAt < CI_START_MS) return passes('Its CI, if it has any, has not started yet.');
  return { type: 'merge', strategy: mayMerge.strategy };
}

/** Each writer's last verdict, if it asks for changes. */
function objectionsIn({ remarks }: OpenPull): Remark[] {
  const verdicts = remarks.filter(({ mayWrite, kind }) => mayWrite && kind !== 'comment');
  const last = new Map(verdicts.map((remark) => [remark.author, remark]));
  return [...last.values()].filter(({ kind }) => kind === 'changes_requested');
}

export const accepting = ({ strategy }: MergePermit, seen: OpenPull): MergePermit => ({
  strategy,
  isCallers: true,
  accepted: { head: seen.head, objections: objectionsIn(seen).map(({ id }) => id) },
});
