import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { localHost } from '../../host/local-host.ts';
import { print } from '../style.ts';
import type { ModelCall, ModelReply } from './scripted-model.ts';
import type { Stage } from './stage.ts';
import type { ThrowawayUser } from './throwaway-user.ts';

const TASKS = [
  { title: 'Write the parser', file: 'parser.txt' },
  { title: 'Write the printer', file: 'printer.txt' },
  { title: 'Write the manual', file: 'manual.txt', depends_on: ['Write the parser', 'Write the printer'] },
];

/** Null for a turn that is not about a task. The printer's first draft fails the check. */
export function teamworkScript({ prompt, step }: ModelCall): ModelReply | null {
  const file = /^Put it in (\S+)$/m.exec(prompt)?.[1];
  if (!file && !prompt.includes('check failed')) return null;
  const command = `echo ${file === 'printer.txt' ? 'TODO' : 'done'} > ${file ?? 'printer.txt'}`;
  const steps = [
    { tool: 'Bash', input: { command } },
    { tool: 'mcp__muster-team__complete_task', input: { summary: 'Written.' } },
  ];
  return step < steps.length ? { use: steps.slice(step, step + 1) } : { say: 'Handed in.' };
}

export async function showTeamwork(stage: Stage, user: ThrowawayUser): Promise<void> {
  const repository = join(user.root, 'repository');
  const git = (...args: string[]) => localHost.run(['git', '-C', repository, ...args], { env: user.env });
  await localHost.writeFiles({ [join(repository, 'README.txt')]: 'A demo.\n' });
  if ((await git('init', '-b', 'main')).code !== 0)
    return print('\nThe rest of the demo needs git, which is not installed.');
  await git('add', '.');
  await git('-c', 'user.name=Demo', '-c', 'user.email=demo@example.com', 'commit', '-m', 'Start');
  await user.trust(repository);

  stage.scene('Give three tasks to two agents, each in a git worktree');
  const session_id = 'team';
  const order = {
    root_path: repository,
    session_name: session_id,
    check_command: '! grep TODO *.txt',
    auto_merge: true,
  };
  await stage.call(
    'create_session',
    order,
    ({ check_command: check }) => `merges work by itself, once \`${check}\` passes`,
  );
  const tasks = TASKS.map(({ file, ...task }) => ({ ...task, description: `Put it in ${file}` }));
  await stage.call(
    'add_tasks',
    { session_id, tasks },
    (added) => `${added.task_count} tasks; TASK_3 waits for ${added.tasks[2]?.waiting_for.join(' and ')}`,
  );
  const claude_config = { permission_mode: 'acceptEdits' as const, allowed_tools: ['Bash'] };
  for (let count = 0; count < 2; count++) {
    await stage.call(
      'create_agent',
      { session_id, worktree: true, take_tasks: true, claude_config },
      (agent) => `${agent.agent_name}, on ${agent.branch}`,
    );
  }
  const { messages } = await stage.call(
    'wait_for_agents',
    { since: '0', timeout_seconds: 45 },
    () => 'both have done all that they can',
  );
  const board = await stage.call('list_tasks', { session_id }, (listed) =>
    listed.tasks.map((task) => `${task.task_id} ${task.status}`).join(', '),
  );

  stage.confirm(
    messages.some(({ text }) => text.includes('check failed')),
    'One check failed, and went back to its agent',
  );
  const merged = readdirSync(repository);
  stage.confirm(
    board.tasks.every(({ status }) => status === 'COMPLETE') && TASKS.every(({ file }) => merged.includes(file)),
    `main has ${TASKS.map(({ file }) => file).join(', ')}`,
  );
  await stage.call(
    'delete_session',
    { session_id },
    ({ deleted_agents: names }) => `deleted ${names.join(' and ')}, with their worktrees`,
  );
}
