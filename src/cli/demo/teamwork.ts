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

const teamTool = (name: string, input: object) => ({ tool: `mcp__muster-team__${name}`, input });

const writing = (text: string, file: string) => [
  { tool: 'Bash', input: { command: `echo ${text} > ${file}` } },
  teamTool('complete_task', { summary: 'Written.' }),
];

/** The printer's first draft fails the check, and the reviewer sends the parser's back. */
function stepsFor(prompt: string) {
  const file = /^Put it in (\S+)$/m.exec(prompt)?.[1];
  if (prompt.startsWith('Review ')) {
    const isDraft = file === 'parser.txt' && !prompt.includes('In the last round');
    return [
      teamTool(
        'submit_review',
        isDraft ? { verdict: 'request_changes', comments: 'It drops comments.' } : { verdict: 'approve' },
      ),
    ];
  }
  if (prompt.includes('asks for changes')) return writing('mended', 'parser.txt');
  if (prompt.includes('check failed')) return writing('mended', 'printer.txt');
  return file ? writing(file === 'printer.txt' ? 'TODO' : 'done', file) : null;
}

/** Null for a turn that is not about a task. */
export function teamworkScript({ prompt, step }: ModelCall): ModelReply | null {
  const steps = stepsFor(prompt);
  return steps && (step < steps.length ? { use: steps.slice(step, step + 1) } : { say: 'Done.' });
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

  stage.scene('Give three tasks to two agents and a reviewer, each in a git worktree');
  const session_id = 'team';
  const order = {
    root_path: repository,
    session_name: session_id,
    check_command: '! grep TODO *.txt',
    auto_merge: true,
    require_review: true,
  };
  await stage.call(
    'create_session',
    order,
    ({ check_command: check }) => `merges work by itself, once it is approved and \`${check}\` passes`,
  );
  const tasks = TASKS.map(({ file, ...task }) => ({ ...task, description: `Put it in ${file}` }));
  await stage.call(
    'add_tasks',
    { session_id, tasks },
    (added) => `${added.task_count} tasks; TASK_3 waits for ${added.tasks[2]?.waiting_for.join(' and ')}`,
  );
  const claude_config = { permission_mode: 'acceptEdits' as const, allowed_tools: ['Bash'] };
  for (const role of [{ take_reviews: true }, { take_tasks: true }, { take_tasks: true }]) {
    await stage.call(
      'create_agent',
      { session_id, worktree: true, claude_config, ...role },
      (agent) => `${agent.agent_name}, on ${agent.branch}, takes ${agent.take_reviews ? 'reviews' : 'tasks'}`,
    );
  }
  await stage.call('wait_for_agents', { timeout_seconds: 45 }, () => 'they have done all that they can');
  const board = await stage.call('list_tasks', { session_id }, (listed) =>
    listed.tasks.map((task) => `${task.task_id} ${task.status}`).join(', '),
  );

  const content = async (file: string) => (await git('show', `main:${file}`)).stdout.trim();
  stage.confirm((await content('parser.txt')) === 'mended', 'The reviewer sent one task back, and it was mended');
  stage.confirm((await content('printer.txt')) === 'mended', 'The merge queue sent back one that failed the check');
  const merged = readdirSync(repository);
  stage.confirm(
    board.tasks.every(({ status }) => status === 'COMPLETE') && TASKS.every(({ file }) => merged.includes(file)),
    `main has ${TASKS.map(({ file }) => file).join(', ')}`,
  );
  await stage.call(
    'delete_session',
    { session_id },
    ({ deleted_agents: names }) => `deleted ${names.join(', ')}, with their worktrees`,
  );
}
