import * as z from 'zod';
import { LIMITS } from '../core/limits.ts';
import { parseAgentName } from '../core/names.ts';
import { pageOfList, pageOfText } from '../core/text.ts';
import { findAgent } from '../engine/lookups.ts';
import { requestMerge } from './actions/merging.ts';
import { review } from './actions/reviewing.ts';
import { agentName, offset } from './arguments.ts';
import { defineOperation } from './operation.ts';

/** For each of the lists beside the diff. */
const LIST_CHARACTERS = 6000;
const SHOWN_OVERLAPS = 50;

const head = <Item>(items: Item[]): Item[] => pageOfList(items, 0, LIST_CHARACTERS, (item) => item).content;

export const reviewTool = defineOperation({
  name: 'review_work',
  title: "Review an agent's work",
  description:
    "Shows a worktree agent's unmerged work, uncommitted changes included: commits, files, the diff, the paths that would conflict, and other agents that changed the same files. Next, merge_work or send it feedback.",
  effect: 'reads',
  input: z.strictObject({
    agent_name: agentName,
    path: z.string().min(1).max(4096).optional().describe('Only this file or folder'),
    offset,
  }),
  returns:
    '`branch`, `base`, `commits`, `files`, `diff` with its `next_offset`, `left_out` (files too large for a diff of 64 MiB), `uncommitted`, `conflicts`, and `overlaps` as `[{agent_name, files}]`. Long lists are cut; `commit_count` and `file_count` say how long they are',
  command: { words: 'review', positionals: ['agent_name'], examples: ['Agent_1', 'Agent_1 --path src'] },
  async run(team, input) {
    const agent = findAgent(team, input.agent_name);
    const { worktree, commits, files, diff, leftOut, conflicts, overlaps, uncommitted } = await review(
      team,
      agent,
      input.path,
    );
    const frame = {
      agent_name: agent.name,
      branch: worktree.branch,
      base: worktree.base,
      commits: head(commits),
      commit_count: commits.length,
      files: head(files),
      file_count: files.length,
      left_out: head(leftOut),
      uncommitted,
      conflicts: head(conflicts),
      overlaps: head(
        overlaps.map((other) => ({ agent_name: other.name, files: other.files.slice(0, SHOWN_OVERLAPS) })),
      ),
    };
    const page = pageOfText(diff, input.offset, LIMITS.resultCharacters - JSON.stringify(frame).length - 200);
    return { ...frame, diff: page.content, next_offset: page.nextOffset };
  },
});

export const mergeTool = defineOperation({
  name: 'merge_work',
  title: "Merge an agent's work",
  description:
    "Merges a worktree agent's work, uncommitted changes included, into its base branch, once the session's check_command passes on the result. " +
    'That completes its task in REVIEW. A conflict or failed check changes nothing. If state is "checking", call again to get the outcome.',
  effect: 'changes',
  input: z.strictObject({ agent_name: agentName, strategy: z.enum(['merge', 'squash']).default('merge') }),
  returns:
    '`state` (`merged` or `checking`), `commit`, and `nothing_to_merge` if the base already had all of its work. A conflict is an `OperationError` with `conflicts`, and a failed check one with `log`',
  audited: ['agent_name', 'strategy'],
  command: { words: 'merge', positionals: ['agent_name'], examples: ['Agent_1', 'Agent_1 --strategy squash'] },
  async run(team, input, call) {
    const { state, commit, wasEmpty } = await requestMerge(team, call, input.agent_name, input.strategy);
    call.audit({ state, commit });
    return { agent_name: parseAgentName(input.agent_name), state, commit, nothing_to_merge: wasEmpty };
  },
});
