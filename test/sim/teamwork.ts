import { COMPLETE, teamCalls } from '../support/team-calls.ts';
import { createRig, say, use } from './rig.ts';

export { COMPLETE, teamTool } from '../support/team-calls.ts';
export const write = (file_path, content = '') => use('Write', { file_path, content });

/** Plays these steps for a turn that no cue steers, if its prompt says this. */
export const onFeedback =
  (scripts) =>
  ({ prompt, step }) =>
    Object.entries(scripts).find(([words]) => prompt.includes(words))?.[1][step] ?? say('ok');

/** A rig with short forms for teamwork. */
export function teamRig(options = {}) {
  const rig = createRig(options);
  const { repository } = rig.host;
  return {
    ...rig,
    ...teamCalls(rig),
    repository,
    /** A task whose description has the agent take this step and complete it. */
    task: (title, step, more = {}) => ({
      title,
      description: rig.model.cue(step, COMPLETE, say('Handed in.')),
      ...more,
    }),
    landedFiles: () => [...new Set(repository.landed.map(({ file }) => file))],
    /** A file as it is in a worktree, or in the checkout in which that worktree's merge is checked. */
    readIn(folder, file) {
      const { edits = [], seen } = repository.worktrees.get(folder.replace(/-check$/, '')) ?? {};
      const base = repository.commits.slice(0, seen).flatMap((commit) => commit.edits);
      return [...base, ...edits].findLast((edit) => edit.file === file)?.content;
    },
  };
}
