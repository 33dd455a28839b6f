// A made-up shop in the middle of its work, for pictures. The agents are the real Claude Code with a scripted model.
import { join } from 'node:path';
import { bash, hang, say, use } from '../test/support/model.ts';
import { runScript, teamTool, withRepository } from '../test/support/repository.ts';
import { startRig, writeFile } from '../test/support/rig.ts';

const CART = `export interface Item {
  name: string;
  price: number;
  count: number;
}

export function total(items: Item[]): number {
  const sum = items.reduce((a, item) => a + round(item.price), 0);
  return round(sum);
}

const round = (amount: number) => Math.round(amount * 100) / 100;
`;
const SEARCH = `import type { Item } from './cart.ts';

export function search(items: Item[], query: string): Item[] {
  const words = query.toLowerCase().split(' ');
  return items.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
}
`;
const LATER = [
  ['Show search results as you type', 3],
  ['Filter results by price', 3, 1],
  ['Apply discount codes at checkout', 1, 5],
  ['Convert prices with daily rates', 4],
  ['Remember recent searches', 7],
  ['Email a receipt in the buyer’s currency', 9, 10],
  ['Suggest related products', 7, 8],
  ['Test the whole checkout in a browser', 12, 6],
  ['Write the release notes', 14, 13],
];

export async function stageTeam() {
  const rig = withRepository(await startRig({ projectName: 'shop' }));
  const { model, project } = rig;
  rig.commit(project, 'src/cart.ts', CART);
  rig.commit(project, 'src/util.ts', 'export const slug = (name: string) => name.toLowerCase();\n');
  const hold = join(rig.root, 'hold');
  const check = `for file in cart search money; do echo " ✓ test/$file.test.ts"; done; while [ -e ${hold} ]; do sleep 0.2; done`;
  rig.commit(project, 'check.sh', check);
  const session_id = 'shop';
  await rig.ok('create_session', {
    root_path: project,
    goal: 'Ship search and multi-currency checkout',
    check_command: 'sh check.sh',
    budget_usd: 25,
    allowed_tools: ['Bash(sh *)', 'Bash(npm test *)'],
    disallowed_tools: ['Bash(git push *)'],
  });
  const spend = (step) => ({ ...step, inputTokens: 40_000 + 997 * model.calls.length });
  const task = (title, ...steps) => {
    return {
      title,
      description: `${title}, with tests.\n\n- Keep the public API as it is\n- Run \`npm test\` before you hand in\n\n${model.cue(...steps.map((step) => (typeof step === 'function' ? step : spend(step))))}`,
    };
  };
  const done = (script, summary) => [runScript(rig, script), teamTool('complete_task', { summary }), say('Handed in.')];
  const write = (file, text) => `cat > ${file} <<'END'\n${text}END\n`;
  const question = 'How should existing orders get the new currency column?';
  const options = [
    { label: 'Backfill with EUR', description: 'One migration, about a minute' },
    { label: 'Leave it empty', description: 'Readers must handle null' },
  ];
  const tasks = [
    task(
      'Round totals once',
      ...done(
        `sed -i 's/round(item.price)/item.price * item.count/' src/cart.ts`,
        'Totals are rounded once, at the end.',
      ),
    ),
    task(
      'Add a money type',
      ...done(write('src/money.ts', 'export type Cents = number;\n'), 'Prices are whole cents now.'),
    ),
    task(
      'Add search to the catalogue',
      ...done(
        `${write('src/search.ts', SEARCH)}git mv src/util.ts src/slug.ts; sed -i 's/  count: number;/&\\n  tags: string[];/' src/cart.ts`,
        'Every word of a query has to match. Items have tags.',
      ),
    ),
    task(
      'Store each order’s currency',
      use('AskUserQuestion', { questions: [{ question, header: 'Orders', multiSelect: false, options }] }),
    ),
    task('Install the payment SDK', bash('npm install stripe --save-exact')),
    task('Cover refunds with tests', hang),
    ...LATER.map(([title, ...needs]) => ({ title, depends_on: needs.map((number) => `TASK_${number}`) })),
  ];
  await rig.ok('add_tasks', { session_id, tasks: tasks.slice(0, 6) });
  for (const later of tasks.slice(6)) await rig.ok('add_tasks', { session_id, tasks: [later] });
  for (const specialization of ['Search', 'Database', 'Payments', 'Tests'])
    await rig.ok('create_agent', {
      session_id,
      specialization,
      worktree: true,
      claude_config: { permission_mode: 'acceptEdits' },
    });
  const give = async (number, agent, waits = true) => {
    await rig.ok('update_task', { session_id, task_id: `TASK_${number}`, assignee: agent });
    if (waits) await rig.ok('wait_for_agents', { agent_names: [agent] });
  };
  for (const number of [1, 2]) {
    await give(number, `Agent_${number}`);
    await rig.ok('merge_work', { agent_name: `Agent_${number}` });
  }
  await give(5, 'Agent_3');
  await give(4, 'Agent_2');
  await give(3, 'Agent_1');
  await give(6, 'Agent_4', false);
  return { ...rig, holdChecks: () => writeFile(hold, '') };
}
