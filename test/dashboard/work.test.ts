import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rigWithForge } from '../support/forge-rig.ts';
import { useGitea } from '../support/gitea.ts';
import { createRig, say, writeFile } from '../support/harness.ts';
import { COMPLETE, runScript, teamTool, withRepository } from '../support/repository.ts';
import { useBrowser } from './page.ts';

const { openDashboard } = useBrowser();
const gitea = useGitea();

test('work is read by file, commented on, sent back past a failed check, called off and landed', async () => {
  const fallback = ({ prompt, step }) => onPrompt.find(([words]) => words.test(prompt))?.[1][step] ?? say('ok');
  const rig = withRepository(await createRig({ fallback }));
  const onPrompt = [
    [/FAIL greets the baker/, [runScript(rig, 'echo Hello > greeting.txt'), COMPLETE]],
    [/greeting.txt[^]*Too curt/, [runScript(rig, 'echo hello > greeting.txt'), COMPLETE]],
  ];
  const hold = join(rig.root, 'hold');
  const check = `seq 3000; grep -q Hello greeting.txt || { echo FAIL greets the baker; seq 3000; exit 1; }; echo still going; while [ -e ${hold} ]; do sleep 0.1; done`;
  await rig.session({ check_command: check });
  await rig.worker({ take_tasks: true });
  const script =
    "echo hi > greeting.txt; git mv shared.txt moved.txt; printf 'a\\r\\nb\\r\\n' > dos.txt; seq 5000 > long.txt; seq 200000 > vast.txt";
  await rig.addTasks(rig.task('Greet', script), rig.task('Look', 'true'));
  const { page, press, go, confirm, sees, fits, isAccessible } = await openDashboard(rig);
  await go('Review the changes');
  await sees(
    /dos.txt\s+\+2\s+greeting.txt\s+\+1\s+long.txt\s+\+5,000\s+moved.txt\s+vast.txt\s+\+200,000$/,
    '.file-list',
  );
  await sees(/5 files[^]*CRLF[^]*shared.txt → moved.txt\s+renamed/);
  expect(await page.locator('.hidden-character').count()).toBe(0);
  await isAccessible();
  const file = (name) => page.locator('.file', { hasText: name });
  await file('greeting.txt').getByLabel('Comment on line 1').click();
  await page.keyboard.type('Too curt');
  await file('dos.txt').getByLabel('Comment on line 2').click();
  await file('dos.txt').getByRole('button', { name: 'Remove' }).click();
  await page.locator('.file-list').getByText('vast.txt').click();
  await press('Load this file’s changes');
  await press('Show more of its 200,000 lines');
  await file('vast.txt').locator('.row').nth(5999).waitFor();
  await page.reload();
  await page.setViewportSize({ width: 320, height: 700 });
  await press('Request changes (1)');
  await fits();
  await confirm('Send back');
  await page.setViewportSize({ width: 1200, height: 800 });

  await press('Show the new version');
  await sees('+hello', '.row');
  await press('Approve and merge');
  await confirm('Merge work');
  await sees(/The check failed[^]*FAIL greets the baker/);
  await press('Show the whole log (6,002 lines)');
  await sees(/^1\n2\n[^]*\n1500\n/, '.scroller');
  await press('Send it back to be mended');

  writeFile(hold, '');
  await press('Show the new version');
  await sees('+Hello', '.row');
  await press('Approve and merge');
  await confirm('Merge work');
  await go('Queue');
  await sees(/Checking[^]*still going/);
  await isAccessible();
  await press('Call off the merge');
  await sees('Waits for you');
  rmSync(hold);
  expect(existsSync(join(rig.project, 'greeting.txt'))).toBe(false);
  await go(/TASK_1/);
  await press('Approve and merge');
  await page.getByLabel('Squash').check();
  await confirm('Merge work');
  await sees('It has landed');
  expect(rig.read('greeting.txt')).toBe('Hello\n');
  expect(rig.git(rig.project, 'log', '--merges')).toBe('');

  await go('Details');
  await sees(
    /Submission 3[^]*Landed[^]*Submission 1[^]*You or Claude asked for changes[^]*Too curt[^]*History\s+Done[^]*In progress[^]*To do/,
  );
  await page.getByRole('button', { name: 'Show the check’s log' }).first().click();
  await sees('still going', '.scroller');
  await isAccessible();

  await go('Team');
  await sees('TASK_2 is ready for review');
  await go('Review the changes');
  await sees('It changed no file');
  await press('Accept');
  await confirm('Accept task');
  await expect.poll(rig.statuses).toEqual(['COMPLETE', 'COMPLETE']);
  await go('Report');
  await page.getByLabel('Completed within').selectOption('Last day');
  await sees(/2\s+completed[^]*Look[^]*no change[^]*Greet[^]*3 rounds/);
  await isAccessible();
  await go('Audit');
  await sees(/Called off the merge of TASK_1[^]*Sent back TASK_1/);
});

test('only what was shown lands, and a deletion names the branch that it keeps', async () => {
  const rig = withRepository(await createRig());
  const { working_directory: folder } = await rig.worker();
  writeFile(join(folder, 'seen.txt'), 'seen\n');
  const { page, press, go, confirm, sees } = await openDashboard(rig);
  await go('Agent_1');
  await go('Changes');
  await sees('seen.txt');
  await page.getByLabel('Comment on line 1').click();
  await page.keyboard.type('Why?');
  writeFile(join(folder, 'unseen.txt'), 'unseen\n');
  await press('Approve and merge');
  await press('Merge work');
  await sees('nothing was merged');
  expect(rig.git(rig.project, 'ls-files')).toBe('shared.txt');
  await page.keyboard.press('Escape');
  await press('Refresh');
  await press('Show the new version');
  await sees(/on an earlier version[^]*seen.txt:1 Why\?[^]*unseen.txt/);
  await press('Remove');
  await press('Delete');
  await press('Delete agent');
  await sees('tick the box', 'dialog');
  await page.getByLabel('Even if').check();
  await confirm('Delete agent');
  await sees(/kept on muster\//, '.notices');
});

test('a saved team is started, its list imported and corrected, and its board drawn', async () => {
  const teams = { pair: { agents: { worker: 1 }, goal: 'Bake bread' } };
  const fallback = ({ prompt, step }) =>
    (/^TASK_1: /m.test(prompt) &&
      !prompt.includes('Use rye') &&
      step === 0 &&
      teamTool('block_task', { reason: 'Which root_path?' })) ||
    (prompt.includes('Use rye') && step === 0 ? COMPLETE : say('ok'));
  const rig = withRepository(await createRig({ fallback, settings: { teams } }));
  const later = Array.from(
    { length: 300 },
    (_, index) => `- [ ] TASK_${index + 5}: Loaf ${index + 5}\n  - Dependencies: TASK_3`,
  );
  const list = [
    '- [ ] TASK_1: Mix',
    '- [ ] TASK_2: Prove\n  - Dependencies: TASK_1',
    '- [ ] TASK_3: Bake\n  - Dependencies: TASK_2',
    '- [ ] TASK_4: Sell (HIGH)\n  - Dependencies: TASK_999',
    ...later,
  ];
  rig.commit(rig.project, 'TODO.md', list.join('\n'));
  const { page, press, go, confirm, fill, sees, fits, isAccessible } = await openDashboard(rig);
  await press('New session');
  await fill('Project folder', rig.project);
  await fill(/^Name/, 'main');
  await page.getByLabel(/^Team/).selectOption('pair');
  await page.getByText('Landing, budget and rules').click();
  await fill('Budget in dollars', '40');
  await isAccessible();
  await confirm('Create session');
  await sees(/Agent_1\s+worker/);

  await go('Tasks');
  await press('Import');
  await press('Preview');
  await sees(/304 tasks, read as ADDER\+: 304 to do. Agents can start 1/);
  expect(await rig.tasks()).toEqual([]);
  await isAccessible();
  writeFile(join(rig.project, 'TODO.md'), list.join('\n').replace('Loaf 6\n', 'Bun\n'));
  await press('Add 304 tasks');
  await sees(/TASK_6 Bun[^]*has changed/, 'dialog');
  expect(await rig.tasks()).toEqual([]);
  await confirm('Add 304 tasks');
  await sees(/Blocked[^]*Which root_path\?[^]*Up next[^]*1\s+TASK_2 Prove[^]*2\s+TASK_3 Bake/);
  await press('Close');
  await page.getByRole('region', { name: 'Up next' }).getByRole('button', { name: 'Show more' }).click();
  await sees('Loaf 100');
  await fill('Search tasks', 'loaf 299');
  await sees(/^\d+\s+TASK_299 Loaf 299\s+Waits for TASK_3$/, '.list');
  await fill('Search tasks', '');
  await page.getByLabel('Status').selectOption('Blocked');
  await page.getByLabel('Agent', { exact: true }).selectOption('Agent_1');
  await sees(/^TASK_1 Mix/, '.list');
  await page.getByLabel('Status').selectOption('');
  await page.getByLabel('Agent', { exact: true }).selectOption('');
  await page.getByLabel('Priority').selectOption('High');
  await sees(/Sell\s+Can never start: TASK_999 does not exist/);
  await isAccessible();

  await go(/TASK_4/);
  await press('Edit');
  await fill('Title', 'Sell out');
  await page.getByRole('checkbox', { name: 'TASK_999' }).uncheck();
  await fill('Find a task', 'loaf 77');
  await page.getByRole('checkbox', { name: 'TASK_77 ' }).check();
  await confirm('Save');
  await sees(/Sell out[^]*Depends on\s+TASK_77/);
  await go(/TASK_77/);
  await press('Cancel task');
  await sees('could then never start: TASK_4', 'dialog');
  await confirm('Cancel the task');
  await go(/TASK_4/);
  await sees('Can never start: TASK_77 is cancelled');
  await go(/TASK_77/);
  await press('Reopen');
  await confirm('Reopen task');

  await go('Tasks');
  await press('New task');
  await fill('Title', 'Count the money');
  await page.getByRole('dialog').getByLabel('Priority').selectOption('LOW');
  await page.getByRole('checkbox', { name: 'Sell out' }).check();
  await confirm('Add task');
  await go('Graph');
  await sees('Critical path: 6 tasks in a row, from TASK_1 to TASK_1000');
  await sees(/Mix[^]*Prove[^]*Bake[^]*Sell out[^]*Loaf 77[^]*Count the money/, '.graph .critical');
  await page.getByLabel('Show finished tasks').check();
  await page.setViewportSize({ width: 320, height: 700 });
  await fits();

  await go('Team');
  await fill('Your answer', 'Use rye');
  await press('Answer and go on');
  await sees('TASK_1 is ready for review');
  await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_9', status: 'BLOCKED' });
  await press('Unblock');
  await expect.poll(async () => (await rig.tasks())[8].status).toBe('NOT_STARTED');

  await go('Settings');
  await sees(/Bake bread[^]*of \$40.00/);
  await press('Edit settings');
  await fill('Forbidden tools', 'Bash(git push *)\nWebFetch');
  await fill('Budget in dollars', '0.01');
  await page.getByLabel('Reviewer agents').selectOption('Must approve');
  await rig.ok('update_session', { session_id: 'main', goal: 'Changed elsewhere' });
  await fits();
  await confirm('Save');
  expect((await rig.ok('get_session_status')).sessions[0]).toMatchObject({
    goal: 'Changed elsewhere',
    disallowed_tools: ['Bash(git push *)', 'WebFetch'],
    require_review: true,
  });
  await press('Save as a team');
  await fill('Team name', 'bakers');
  await confirm('Save team');
  expect(JSON.parse(readFileSync(join(rig.state, 'config.json'), 'utf8')).teams.bakers).toMatchObject({
    require_review: true,
  });
  await press('Close');
  await isAccessible();
  await go('Team');
  await sees('main has used its budget');
  await press('Raise budget');
  await fill('New total', '50');
  await confirm('Go on');
  await press('New agent');
  await page.getByLabel('Role').selectOption('reviewer');
  await page.getByLabel('A new conversation').check();
  await confirm('Start agent');
  expect(await rig.status('Agent_2')).toMatchObject({ take_reviews: true, fresh_context: true });

  await rig.ok('create_session', { root_path: rig.root, session_name: 'other' });
  await go('Tasks');
  await page.getByLabel('Session').selectOption('other');
  await sees('No tasks yet');
});

test('a pull request is published, followed through its CI and merged', async (context) => {
  const { rig, forge } = await rigWithForge(await gitea(context));
  await rig.session({ landing: 'pull_request' });
  await rig.worker({ take_tasks: true });
  await rig.addTasks(rig.task('Greet', 'echo hello > greeting.txt'));
  const { page, press, go, confirm, sees } = await openDashboard(rig);
  await go('Review the changes');
  await press('Approve and publish');
  await confirm('Publish work');
  await go('Queue');
  await sees('Pull request #1');
  const [pull] = await forge.pulls();
  expect(await page.getByRole('link', { name: 'Pull request #1' }).getAttribute('href')).toMatch(/\/pulls\/1$/);
  await forge.status(pull.head, 'ci', 'success');
  await sees('CI: 1 of 1 passed');
  await go('Team');
  await sees('TASK_1 has a pull request that waits');
  await go('Review the changes');
  await press('Approve and merge');
  await confirm('Merge work');
  await sees('It has landed');
});
