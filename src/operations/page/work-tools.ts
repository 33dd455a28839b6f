import * as z from 'zod';
import { operationError } from '../../core/errors.ts';
import type { MergeStrategy } from '../../core/submission/submission.ts';
import { findSession } from '../../engine/lookups.ts';
import { lapse } from '../actions/merge-progress.ts';
import { requestMerge } from '../actions/merging.ts';
import { review } from '../actions/reviewing.ts';
import { findWork } from '../actions/work-target.ts';
import { identifier, sessionId, whichWork } from '../arguments.ts';
import { defineOperation } from '../operation.ts';
import { failureOf, submissionState } from './state.ts';

const DIFF_CHARACTERS = 1_000_000;
const FILE_CHARACTERS = 8_000_000;
/** Long enough for a refusal or a conflict, which come at once. */
const MERGE_WAIT_MS = 1000;

export const workTool = defineOperation({
  name: 'read_work',
  title: 'Read work for a review',
  description:
    'Gives what review_work does, with whole lists. A file that the diff has no room for is read by its path.',
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ ...whichWork, path: z.string().min(1).max(4096).optional() }),
  returns: '`revision`, `files`, `diff`, `commits`, `conflicts`, `overlaps`, `submission` and `last_failure`',
  async run(team, input) {
    const target = findWork(team, input);
    const { submission, agent } = target;
    const work = await review(team, target, input.path);
    let room = input.path ? FILE_CHARACTERS : DIFF_CHARACTERS;
    const patches = work.diff
      .split(/(?<=\n)(?=diff --git )/)
      .filter(({ length }) => length <= room && (room -= length) >= 0);
    const last = submission ?? team.store.submissions.lastMerged(agent.id);
    const failure = last && failureOf(last);
    return {
      revision: work.revision,
      base: work.worktree.base,
      files: work.files,
      diff: patches.join(''),
      commits: work.commits,
      uncommitted: work.uncommitted,
      conflicts: work.conflicts,
      overlaps: work.overlaps.map(({ name, files }) => ({ agent_name: name, files })),
      submission: submission ? submissionState(team, submission) : null,
      last_failure: !failure
        ? null
        : {
            state: failure.state,
            error: failure.error,
            check_id: failure.state === 'check_failed' ? (last?.checkId ?? null) : null,
          },
    };
  },
});

export const approveTool = defineOperation({
  name: 'approve_work',
  title: 'Approve work',
  description: 'Begins what merge_work does, for one revision, and does not wait for the check.',
  effect: 'changes',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ ...whichWork, revision: identifier.optional(), squash: z.boolean().default(false) }),
  returns: '`state` and `commit`',
  audited: ['agent_name', 'session_id', 'task_id', 'revision'],
  async run(team, { squash, ...which }, call) {
    const strategy: MergeStrategy = squash ? 'squash' : 'merge';
    // Each click is a new wish, and never a question about an earlier merge.
    if (!call.effect()) lapse(team, findWork(team, which).agent, call.caller);
    const brief = { ...call, deadline: call.deadline.within(MERGE_WAIT_MS) };
    const progress = await requestMerge(team, brief, { ...which, strategy, repair: false });
    call.audit({ state: progress.state, task_id: progress.submission.taskId });
    // The review screen shows a conflict or a failed check itself.
    if (progress.state === 'failed') throw operationError(progress.error);
    const commit = progress.state === 'merged' ? progress.commit : null;
    call.audit({ commit });
    return { state: progress.state, commit };
  },
});

export const checkLogTool = defineOperation({
  name: 'read_check_log',
  title: "Read a check's log",
  description: "Gives the whole log of a check that has ended or, without an id, the end of the session's running one.",
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ session_id: sessionId, check_id: identifier.optional() }),
  returns: '`log`, which is null if there is none',
  async run(team, { session_id: name, check_id: id }) {
    if (id !== undefined) return { log: team.store.submissions.log(id) ?? null };
    return { log: team.checkLogs.of(findSession(team, name).id) };
  },
});
