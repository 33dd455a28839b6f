import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freezableAgent } from '../support/frozen-agent.ts';
import { bash, createRig, gate, isRunning, rigWithAgent, say, use, writeFile } from '../support/harness.ts';
import { useBrowser } from './page.ts';

const { openDashboard } = useBrowser();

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
  await page.getByLabel('Remark').fill('Leave that file alone');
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
  await page.getByLabel('Remark').fill('Call it by_price');
  await press('Approve plan');
  await sees('Nothing needs you');
  await rig.settled(planned);
  expect(rig.model.toolResults()).toContain('approved your plan');
  await expect.poll(() => rig.model.calls.at(-1).history).toContain('Call it by_price');

  await go('Audit');
  await sees(/You, on the dashboard\s+Allowed Agent_1’s request\s+.*touch approved/);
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
  await go('See its terminal');
  await sees(/trust\sthis\sfolder/, '.xterm-rows');
  await page.locator('.xterm').click();
  await page.keyboard.type('stray');
  await press('Type in this terminal');
  const pointsAtYes = async () => /❯\s(?:\d\.\s)?Yes/.test(await page.locator('.xterm-rows').innerText());
  await expect
    .poll(async () => (await pointsAtYes()) || page.keyboard.press('ArrowDown'), { interval: 700 })
    .toBe(true);
  await page.keyboard.press('Enter');
  await sees('Idle');
  await page.keyboard.type('é; $(x)');
  await sees(/❯\sé;\s\$\(x\)/, '.xterm-rows');
  await page.keyboard.press('Control+]');
  await sees('it takes no keys');
  await page.keyboard.type('stray');
  await go('Team');
  expect(rig.person(await rig.status()).screen()).not.toContain('stray');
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
  await sees(/No agents yet[^]*Agent_1 is deleted/);

  await page.goto(url.replace(/token=.*/, 'token=stale'));
  await sees('This page needs a new link');
});

test('an agent is run with the buttons, and its conversation marks what happened', async () => {
  const { rig } = await rigWithAgent({}, { budget_usd: 0.001 });
  const { page, press, go, confirm, fill, sees } = await openDashboard(rig);
  await rig.ask('Agent_1', 'spend it all');
  await press('Raise budget');
  await page.getByLabel('New total in dollars').fill('5');
  await confirm('Resume');
  await expect.poll(rig.status).toMatchObject({ activity: 'idle', budget_usd: 5 });

  await go('Agent_1');
  const step = gate();
  const sent = await rig.send('Agent_1', rig.model.cue(step));
  await step.reached;
  const write = async (text, button) => {
    await fill('Message to Agent_1', text);
    await press(button);
    await sees(text, '.sent');
  };
  await write('Never mind this', 'Send');
  await press('Cancel message');
  await sees('Not delivered');
  await press('Interrupt');
  expect(await rig.settled(sent)).toMatchObject([{ state: 'interrupted' }]);

  const looking = gate(bash('ls'));
  const steered = await rig.send('Agent_1', rig.model.cue(looking));
  await looking.reached;
  await write('Look in src', 'Steer this turn');
  looking.open();
  await rig.settled(steered);

  await press('Stop');
  await confirm('Stop agent');
  await press('Resume');
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE' });
  await rig.ok('clear_agent_conversation', { agent_name: 'Agent_1' });
  await press('Start a new conversation');
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE' });
  await sees(
    /spend it all[^]*its budget of \$0.00 was used up[^]*Interrupted[^]*steering the turn[^]*Look in src\s+ok\s+Stopped[^]*was cleared[^]*A new conversation began/,
    '.conversation',
  );
  expect(rig.model.calls.map(({ history }) => history).join()).not.toContain('Never mind');

  await rig.ask('Agent_1', rig.model.cue({ status: 400, message: 'The image is too large' }));
  await sees(/The turn failed.*too large/);
  await go('Team');
  await sees(/could not finish its turn[^]*too large/);
  await press('Dismiss');
  await sees('Nothing needs you');

  await go('Agent_1');
  await press('Edit');
  await page.getByLabel('It takes tasks').check();
  await fill('Budget in dollars', String((await rig.status()).cost_usd + 0.01));
  await confirm('Save');
  expect(await rig.status()).toMatchObject({ take_tasks: true });
  await rig.ask('Agent_1', rig.model.cue({ say: 'Dear', inputTokens: 50_000 }));
  await rig.control('stop');
  await rig.send('Agent_1', 'Later');
  await go('Team');
  await sees(/has used its budget[^]*Its queue has 1 message/);

  await go('Settings');
  await press('Delete');
  await page.getByLabel('Even if').check();
  await confirm('Delete session');
  await sees('main is deleted', '.notices');
  await go('Timeline');
  await sees(/Agent_1 deleted[^]*\$0\.[1-9]/, '.timeline');
  await page.getByLabel('Period').selectOption('Last week');
  await press('Close');
  await sees(/^$/, '.notices');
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
  await rig.ok('create_agent', { session_id: 'my project' });
  await go('Agent_1');
  await go('Terminal');
  await sees('Claude Code', '.xterm');

  rig.sshd.cut();
  await expect.poll(rig.status).toMatchObject({ status: 'UNKNOWN' });
  rig.sshd.restore();
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE' });
  await press('Type in this terminal');
  await page.keyboard.type('typed over there');
  await sees('typed over there', '.xterm');
});

test('a headless agent is made from the page, watched there, and moved into a tab', async () => {
  const rig = await createRig();
  await rig.session();
  const { page, press, confirm, go, sees } = await openDashboard(rig);
  await press('New agent');
  await page.getByLabel('No tab').check();
  await confirm('Start agent');
  await go('Agent_1');
  await go('Terminal');
  await rig.ask('Agent_1', 'seen live');
  await sees('seen live', '.xterm');
  await sees('only shows its conversation');
  await press('Edit');
  await page.getByLabel('No tab').uncheck();
  await confirm('Save');
  await sees('Type in this terminal');
});
