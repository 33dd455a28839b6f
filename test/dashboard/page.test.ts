import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freezableAgent } from '../support/frozen-agent.ts';
import { bash, createRig, gate, isRunning, rigWithAgent, say, use, writeFile } from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';
import { useBrowser } from './page.ts';

const openDashboard = useBrowser();

test('requests are shown whole and answered from the page, and a hidden tab still learns of one', async () => {
  const { rig } = await rigWithAgent();
  const { page, press, go, sees, isAccessible } = await openDashboard(rig);
  await sees('Nothing needs you');

  const file_path = writeFile(join(rig.project, 'limits.txt'), 'kept\nold\n');
  const command = `touch approved.txt # ${'long '.repeat(1200)}the end`;
  const options = ['Postgres', 'SQLite'].map((label) => ({ label, description: `Use ${label}` }));
  const questions = [{ question: 'Which database?', header: 'Database', multiSelect: false, options }];
  const sent = await rig.send(
    'Agent_1',
    rig.model.cue(
      bash(command),
      use('Read', { file_path }),
      use('Edit', { file_path, old_string: 'kept\nold', new_string: 'kept\nn\u202ee\u200bw' }),
      use('AskUserQuestion', { questions }),
      say('All done'),
    ),
  );

  await sees(command, 'main');
  await expect.poll(() => page.title()).toBe('(1) Muster');
  await isAccessible();
  await press('Allow');

  await sees('wants to edit a file');
  expect(existsSync(join(rig.project, 'approved.txt'))).toBe(true);
  await sees(/Remembering allows.*every edit.*rm/);
  await sees('- old', '.removed');
  await sees('+ nU+202EeU+200Bw', '.added');
  await page.getByLabel('Reason to deny').fill('Leave that file alone');
  await press('Deny');

  await page.getByRole('radio', { name: 'SQLite' }).check();
  await isAccessible();
  await page.keyboard.press('Enter');
  await sees('Nothing needs you');
  expect(await rig.settled(sent)).toMatchObject([{ response: 'All done' }]);
  expect(rig.model.toolResults()).toMatch(/Leave that file alone[^]*Which database\?\W+SQLite/);

  await rig.agent({ claude_config: { permission_mode: 'plan' } });
  // Claude Code names the plan's file only after the turn's first tool call.
  const writePlan = ({ history }) =>
    use('Write', { file_path: /\/[^\s"`]*\/plans\/[\w-]+\.md/.exec(history)[0], content: '1. Add an index' });
  const planned = await rig.send('Agent_2', rig.model.cue(bash('ls'), writePlan, use('ExitPlanMode', {})));
  await sees('Add an index', '.need ol');
  await press('Approve plan');
  await sees('Nothing needs you');
  await rig.settled(planned);
  expect(rig.model.toolResults()).toContain('approved your plan');

  await go('Audit log');
  await sees(/respond_to_request\s+Agent_1\s+Dashboard\s+Done\s+allow/);
  await isAccessible();
  await go('Timeline');
  await page.locator('.lane .waiting').first().waitFor({ state: 'attached' });
  await isAccessible();

  // A hidden tab holds no connection.
  await expect.poll(() => page.title()).toBe('Muster');
  const letGo = page.waitForEvent('requestfailed', (request) => request.url().endsWith('/api/events'));
  await page.evaluate(`
    Object.defineProperty(document, 'hidden', { value: true });
    document.dispatchEvent(new Event('visibilitychange'));`);
  await letGo;
  await rig.ask('Agent_1', rig.model.cue(bash('touch x')));
  await expect.poll(() => page.title()).toBe('(1) Muster');
});

test('a user starts from nothing, talks to an agent, and outlasts a killed daemon', async () => {
  const rig = await createRig();
  const { page, url, press, go, sees, isAccessible } = await openDashboard(rig);
  await press('New session');
  expect(page.url()).not.toContain('token');
  await page.getByLabel('Project folder').fill(join(rig.root, 'untrusted'));
  await press('Create session');
  await sees('untrusted', 'dialog [role=alert]');
  await isAccessible();
  mkdirSync(join(rig.root, 'untrusted'));
  await press('Create session');
  await press('New agent');
  await press('Start agent');
  await press('Yes, I trust this folder');
  await sees('Idle');
  await go('Agent_1');

  const send = async (reply) => {
    await page.getByLabel('Message to Agent_1').fill(rig.model.cue(say(reply)));
    await press('Send');
  };
  const markup = ['<img src="/x" onerror="document.title=1">', '![a](/picture.png)', '[b](javascript:void(0))'];
  await send(['**Bold** &amp; plain', ...markup].join('\n\n'));
  await sees('Bold & plain');
  await sees('Bold', '.prose strong');
  for (const text of markup) await sees(text, '.prose');
  expect(await page.locator('.prose :is(img, a, script)').count()).toBe(0);
  await isAccessible();

  await go('Terminal');
  await sees(/Claude\sCode[^]*Bold/, '.xterm-rows');
  expect(await page.locator('.xterm-rows :is([class*=xterm-fg-], [style*=color])').count()).toBeGreaterThan(0);
  await isAccessible();

  await go('Conversation');
  const pid = await rig.daemonPid();
  // The notice may come and go between two looks from outside.
  await page.evaluate(`new MutationObserver(() => {
    window.hasWarned ||= document.body.textContent.includes('Muster is not answering');
  }).observe(document.body, { childList: true, subtree: true })`);
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => page.evaluate('window.hasWarned')).toBe(true);
  await send('Back again');
  await sees('Back again');
  await sees('Live', '.connection');
  expect(rig.model.prompts()).toHaveLength(2);
  expect(await rig.daemonPid()).not.toBe(pid);
  expect(await rig.cliJson('dashboard')).toEqual({ url });

  await press('Restart');
  const { process_id: before } = await rig.status();
  await press('Restart agent');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await expect.poll(() => rig.status()).toMatchObject({ status: 'ACTIVE' });
  expect((await rig.status()).process_id).not.toBe(before);

  await press('Clear');
  await press('Clear conversation');
  await sees('Start a new conversation first');
  await press('Delete');
  expect(await rig.agents()).toHaveLength(1);
  await press('Delete agent');
  await sees('No agents yet');

  await page.goto(url.replace(/token=.*/, 'token=stale'));
  await sees('This page needs a new link');
});

test('finished work is reviewed and merged at phone width', async () => {
  const rig = withRepository(await createRig());
  await rig.worker({ take_tasks: true });
  await rig.addTasks(
    rig.task('Greet', 'echo hello > greeting.txt'),
    { title: 'Later', depends_on: ['TASK_1', 'Hold'] },
    { title: 'Hold', depends_on: ['TASK_1'] },
  );
  await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_3', status: 'BLOCKED' });
  const { page, press, go, sees, isAccessible } = await openDashboard(rig);
  await page.setViewportSize({ width: 375, height: 700 });
  await sees(/TASK_1 is ready for review[^]*TASK_3 is blocked/);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);

  await go('Tasks');
  await sees('Waits for TASK_1, TASK_3');
  await isAccessible();
  await go('Agents');
  await go('Review Agent_1’s changes');
  await sees(/greeting\.txt[^]*\+hello/);
  await isAccessible();
  await press('Merge');
  await press('Merge work');
  await sees('Its work was merged');
  expect(rig.read('greeting.txt')).toBe('hello\n');
  expect(await rig.statuses()).toEqual(['COMPLETE', 'NOT_STARTED', 'BLOCKED']);
});

test('an agent is steered, and its board kept, with the buttons', async () => {
  const { rig } = await rigWithAgent({}, { budget_usd: 0.001 });
  const { page, press, go } = await openDashboard(rig);
  const confirm = async (name) => {
    await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  };
  await rig.ask('Agent_1', 'spend it all');
  await press('Raise budget');
  await page.getByLabel('New total in dollars').fill('5');
  await confirm('Resume');
  await expect.poll(rig.status).toMatchObject({ activity: 'idle', budget_usd: 5 });

  await go('Agent_1');
  const step = gate();
  const sent = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  await press('Interrupt');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'interrupted' }]);
  await rig.control('stop');
  await press('Resume');
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE' });
  await rig.ok('clear_agent_conversation', { agent_name: 'Agent_1' });
  await press('Start a new conversation');
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE' });

  const tasks = async () => (await rig.ok('list_tasks', { session_id: 'main' })).tasks;
  await go('Tasks');
  await press('New task');
  await page.getByLabel('Title').fill('Write the docs');
  await page.getByLabel('Priority').selectOption('HIGH');
  await confirm('Add task');
  expect(await tasks()).toMatchObject([{ title: 'Write the docs', priority: 'HIGH' }]);
  await rig.ok('update_task', { session_id: 'main', task_id: 'TASK_1', status: 'BLOCKED' });
  await go('Agents');
  await press('Try again');
  await expect.poll(tasks).toMatchObject([{ status: 'NOT_STARTED' }]);

  await press('Delete');
  await press('Delete session');
  await expect.poll(async () => (await rig.ok('get_session_status')).sessions).toEqual([]);
});

test('an agent that has not reported is shown as a need, and is restarted from its page', async () => {
  const rig = await createRig();
  const { claudePid, freeze } = await freezableAgent(rig);
  freeze();
  await rig.cli(['daemon', 'stop']);
  const { page, press, go, sees } = await openDashboard(rig);
  await sees(/is in an unknown state[^]*has not reported/);

  await go('Agent_1');
  await press('Restart');
  await press('Restart agent');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await rig.ask('Agent_1', 'back again')).toMatchObject({ state: 'answered' });
  expect(await isRunning(claudePid)).toBe(false);
});

test('a session is made on a host from the page, and its live terminal outlasts a lost link', async () => {
  const rig = await createRig({ remote: true });
  const { page, press, go, sees } = await openDashboard(rig);
  await press('New session');
  await page.getByLabel('Machine').selectOption('box');
  await page.getByLabel('Project folder').fill('~/my project');
  await press('Create session');
  await sees(`box:${rig.project}`);
  const agent = await rig.ok('create_agent', { session_id: 'my project' });
  await go('Agent_1');
  await go('Terminal');
  await sees('Claude Code', '.xterm');

  rig.sshd.cut();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  rig.sshd.restore();
  await rig.person(agent).type('typed over there');
  await sees('typed over there', '.xterm');
});
