import * as z from 'zod';
import { operationError, validationError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { Submission } from '../core/submission/submission.ts';
import { pageOfList, pageOfText } from '../core/text.ts';
import { baseName } from '../core/worktree.ts';
import { lapse } from './actions/merge-progress.ts';
import { cancelMerge, requestMerge } from './actions/merging.ts';
import { checkLogOf, requestChanges, review } from './actions/reviewing.ts';
import { findWork } from './actions/work-target.ts';
import { identifier, offset, requireRemarks, reviewRemarks, whichWork } from './arguments.ts';
import { defineOperation } from './operation.ts';
import { submissionView } from './submission-views.ts';
import type { Team } from './team.ts';

/** For each of the lists beside the diff. */
const LIST_CHARACTERS = 6000;
const SHOWN_OVERLAPS = 50;

const head = <Item>(items: Item[]): Item[] => pageOfList(items, 0, LIST_CHARACTERS, (item) => item).content;

const BY_TASK = { session_id: 'session', task_id: 'task' };

export const reviewTool = defineOperation({
  name: 'review_work',
  title: "Review an agent's work",
  description:
    "Shows a worktree agent's unmerged work, uncommitted changes included: commits, files, the diff, the paths that would conflict, and other agents that changed the same files. Next, merge_work with its revision, or request_changes.",
  effect: 'reads',
  input: z.strictObject({
    ...whichWork,
    path: z.string().min(1).max(4096).optional().describe('Only this file or folder'),
    log: z.boolean().default(false).describe("Give the last check's whole log in place of the diff"),
    offset,
  }),
  returns:
    '`revision`, `task_id`, `submission` (Submission), `branch`, `base`, `commits`, `files`, `diff` or `log` with its `next_offset`, `left_out` (files too large for a diff of 64 MiB), `uncommitted`, `conflicts`, and `overlaps` as `[{agent_name, files}]`. Long lists are cut; `commit_count` and `file_count` say how long they are',
  command: {
    words: 'review',
    positionals: ['agent_name'],
    flags: BY_TASK,
    examples: ['Agent_1', 'Agent_1 --path src', '--session shop --task TASK_3 --log'],
  },
  async run(team, input, call) {
    const target = findWork(team, input);
    const { submission } = target;
    const work = await review(team, target, input.path);
    const { worktree, commits, files } = work;
    lapse(team, target.agent, call.caller);
    const frame = {
      agent_name: work.agentName,
      session_id: work.sessionId,
      task_id: submission?.taskId ?? null,
      revision: work.revision,
      submission: submission ? submissionView(team, submission) : null,
      branch: worktree.branch,
      base: worktree.base,
      base_ref: baseName(worktree),
      commits: head(commits),
      commit_count: commits.length,
      files: head(files),
      file_count: files.length,
      left_out: head(work.leftOut),
      uncommitted: work.uncommitted,
      conflicts: head(work.conflicts),
      overlaps: head(
        work.overlaps.map((other) => ({ agent_name: other.name, files: other.files.slice(0, SHOWN_OVERLAPS) })),
      ),
    };
    const log = input.log ? checkLogOf(team, target, input) : null;
    if (input.log && log === null)
      throw operationError('No check of that work has ended, or its log is too old to have been kept.');
    const page = pageOfText(
      log ?? work.diff,
      input.offset,
      LIMITS.resultCharacters - JSON.stringify(frame).length - 200,
    );
    return {
      ...frame,
      diff: input.log ? '' : page.content,
      log: input.log ? page.content : null,
      next_offset: page.nextOffset,
    };
  },
});

function mergeResult(
  team: Team,
  submission: Submission,
  outcome: { state: string; commit?: string; wasEmpty?: boolean },
) {
  const view = submissionView(team, submission);
  return {
    agent_name: submission.agentName,
    task_id: submission.taskId,
    state: outcome.state,
    commit: outcome.commit ?? null,
    nothing_to_merge: outcome.wasEmpty ?? false,
    pull_request_url: view.pull_request_url,
    submission: view,
  };
}

export const mergeTool = defineOperation({
  name: 'merge_work',
  title: "Merge an agent's work",
  description:
    "Merges a worktree agent's work, uncommitted changes included, into its base branch, once the session's check_command passes on the result. " +
    'That completes its task. A conflict or failed check changes nothing. If state is "checking", call again to get the outcome. ' +
    'With pull requests it publishes the work, and a call for published work merges that.',
  effect: 'changes',
  input: z.strictObject({
    ...whichWork,
    strategy: z.enum(['merge', 'squash']).default('merge'),
    revision: identifier.optional().describe('From review_work. Work that has changed since is refused'),
    repair: z.boolean().default(false).describe('Send a conflict or failed check back, and merge the mended work'),
    cancel: z.boolean().default(false).describe('Call the merge off'),
  }),
  returns:
    '`state` (`merged`, `checking`, `published`, `in_review` or `cancelled`), `task_id`, `commit`, `pull_request_url`, `submission` (Submission), and `nothing_to_merge` if the base already had all of its work. A conflict is an `OperationError` with `conflicts`, and a failed check one with `log`',
  audited: ['agent_name', 'session_id', 'task_id', 'strategy', 'revision'],
  command: {
    words: 'merge',
    positionals: ['agent_name'],
    flags: BY_TASK,
    examples: ['Agent_1', 'Agent_1 --strategy squash --repair', '--session shop --task TASK_3 --cancel'],
  },
  async run(team, input, call) {
    if (input.cancel && input.repair) throw validationError('Give cancel or repair, not both.');
    if (input.cancel) return mergeResult(team, await cancelMerge(team, call, input), { state: 'cancelled' });
    const progress = await requestMerge(team, call, input);
    const { taskId } = progress.submission;
    if ('error' in progress) {
      const conflicts = 'conflicts' in progress && { conflicts: progress.conflicts };
      throw operationError(progress.error, {
        task_id: taskId,
        ...conflicts,
        ...('log' in progress && { log: progress.log }),
      });
    }
    const result = mergeResult(team, progress.submission, progress);
    call.audit({ state: result.state, commit: result.commit, task_id: taskId });
    return result;
  },
});

export const requestChangesTool = defineOperation({
  name: 'request_changes',
  title: 'Send work back',
  description:
    'Sends work back to its author with comments. Its task is IN_PROGRESS again, ahead of new ones, and any merge of it is called off.',
  effect: 'changes',
  input: z.strictObject({ ...whichWork, ...reviewRemarks }),
  returns:
    '`agent_name`, `task_id` and `submission` (Submission). Loose work has no task, so its author is sent a message: `message_id`',
  audited: ['agent_name', 'session_id', 'task_id'],
  command: {
    words: 'request-changes',
    positionals: ['agent_name', 'comments'],
    flags: BY_TASK,
    examples: [
      'Agent_1 "Handle an empty basket"',
      `--session shop --task TASK_3 --lines '[{"path": "src/basket.ts", "line": 12, "comment": "This can be null"}]'`,
    ],
  },
  async run(team, input, call) {
    const { agentName: name, messageId, submission } = await requestChanges(team, call, input, requireRemarks(input));
    return {
      agent_name: name,
      task_id: submission?.taskId ?? null,
      submission: submission && submissionView(team, submission),
      message_id: messageId,
    };
  },
});
