import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, createRig, failure, use } from '../support/harness.ts';

const onlyTheUser = failure('SecurityError', /approvals is "person"/);

test('with approvals "person", an MCP caller can refuse and answer, and only the command line can allow', async () => {
  const rig = await createRig({ settings: { approvals: 'person' } });
  const { session_id } = await rig.session();
  for (const claude_config of [{ allowed_tools: ['Bash'] }, { permission_mode: 'acceptEdits' }]) {
    expect(await rig.call('create_agent', { session_id, claude_config })).toMatchObject(onlyTheUser);
  }
  await rig.agent();
  const respond = ({ request_id }, reply) => rig.call('respond_to_request', { request_id, ...reply });
  const raise = async (...steps) => {
    const sent = await rig.ask('Agent_1', rig.model.cue(...steps));
    return { sent, request: sent.requests[0] };
  };

  const command = await raise(bash('touch made'));
  expect(await respond(command.request, { decision: 'allow' })).toMatchObject(onlyTheUser);
  expect(await rig.cliJson('respond', command.request.request_id, '--decision', 'allow')).toMatchObject({
    success: true,
  });
  await rig.settled(command.sent);
  expect(existsSync(join(rig.project, 'made'))).toBe(true);

  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const questions = [{ question: 'Which?', header: 'Colour', multiSelect: false, options }];
  const question = await raise(use('AskUserQuestion', { questions }));
  expect(await respond(question.request, { option: 'Red' })).toMatchObject({ success: true });
  await rig.settled(question.sent);

  const plan = await raise(use('EnterPlanMode', {}), use('ExitPlanMode', {}));
  expect(plan.request.kind).toBe('plan');
  expect(await respond(plan.request, { decision: 'allow' })).toMatchObject(onlyTheUser);
  expect(await respond(plan.request, { decision: 'deny' })).toMatchObject({ success: true });

  const untrusted = join(rig.root, 'untrusted');
  mkdirSync(untrusted);
  await rig.ok('create_session', { root_path: untrusted });
  const [dialog] = (await rig.ok('create_agent', { session_id: 'untrusted' })).requests;
  const labelled = (start) => ({ option: dialog.options.find((label) => label.startsWith(start)) });
  expect(await respond(dialog, labelled('Yes'))).toMatchObject(onlyTheUser);
  expect(await respond(dialog, labelled('No'))).toMatchObject({ success: true });
});

test('allowed_roots admits only what lies within, and new settings stop new agents in an old session', async () => {
  const rig = await createRig({ settings: { allowed_roots: ['~/work', '/no/such/folder'] } });
  for (const folder of ['real/inner', 'realm']) mkdirSync(join(rig.home, folder), { recursive: true });
  symlinkSync(join(rig.home, 'real'), join(rig.home, 'work'));
  symlinkSync(rig.project, join(rig.home, 'real/link'));
  const outside = failure('SecurityError', /not within allowed_roots/);
  for (const root_path of [rig.project, '~/realm', '~/work/link', '~/work/..']) {
    expect(await rig.call('create_session', { root_path })).toMatchObject(outside);
  }
  await rig.ok('create_session', { root_path: '~/work' });
  const { session_id } = await rig.ok('create_session', { root_path: '~/real/inner' });

  rig.configure({ allowed_roots: [] });
  expect(await rig.call('create_agent', { session_id })).toMatchObject(outside);
  rig.configure({ min_security_level: 'HIGH' });
  const tooLow = failure('SecurityError', /below min_security_level/);
  expect(await rig.call('create_agent', { session_id })).toMatchObject(tooLow);
  expect(await rig.call('create_session', { root_path: rig.project })).toMatchObject(tooLow);
  rig.configure({ allowed_roots: ['work'] });
  expect(await rig.call('create_agent', { session_id })).toMatchObject(failure('ValidationError', /absolute path/));
});
