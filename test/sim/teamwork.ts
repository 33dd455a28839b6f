import { COMPLETE, teamCalls } from '../support/team-calls.ts';
import { createRig, say, use } from './rig.ts';

export { COMPLETE, teamTool } from '../support/team-calls.ts';
export const write = (file_path, content = '') => use('Write', { file_path, content });

/** Plays these steps for a turn that no cue steers, if its prompt says this. */
export const onFeedback = (scripts) => (call) => {
  const step = Object.entries(scripts).find(([words]) => call.prompt.includes(words))?.[1][call.step] ?? say('ok');
  return typeof step === 'function' ? step(call) : step;
};

/** A rig with short forms for teamwork. */
export function teamRig(options = {}) {
  const rig = createRig(options);
  const { repository } = rig.host;
  return {
    ...rig,
    ...teamCalls(rig),
    repository,
    forge: rig.host.forge,
    /** A task whose description has the agent take this step and complete it. */
    task: (title, step, more = {}) => ({
      title,
      description: rig.model.cue(step, COMPLETE, say('Handed in.')),
      ...more,
    }),
    landedFiles: () => [...new Set(repository.landed.map(({ file }) => file))],
    /** A file as it is in a worktree, or in the check's checkout. */
    readIn(folder, file) {
      const work = repository.worktrees.get(folder) ?? repository.checkouts.get(folder);
      return repository.contentOf(work).findLast((edit) => edit.file === file)?.content;
    },
  };
}
