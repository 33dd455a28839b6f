import { use } from './model.ts';

export const teamTool = (name, input = {}) => use(`mcp__muster-team__${name}`, input);
export const COMPLETE = teamTool('complete_task', { summary: 'Done.' });

/** Short forms for the calls of teamwork, on a real rig or a simulated one. */
export function teamCalls(rig) {
  const tasks = async () => (await rig.ok('list_tasks', { session_id: 'main' })).tasks;
  return {
    tasks,
    statuses: async () => (await tasks()).map(({ status }) => status),
    addTasks: async (...list) => rig.ok('add_tasks', { session_id: (await rig.session()).session_id, tasks: list }),
    worker: (more = {}) =>
      rig.agent({
        worktree: true,
        claude_config: { permission_mode: 'acceptEdits', allowed_tools: ['Bash'] },
        ...more,
      }),
  };
}
