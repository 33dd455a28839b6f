import { expect, test } from 'vitest';
import { bash, createRig, failure, use } from '../rig.ts';

const onlyTheUser = failure('SecurityError', /approvals is "person"/);

test('with approvals "person", an MCP caller can refuse and answer, and only the command line can allow', async () => {
  const rig = createRig({ settings: { approvals: 'person' } });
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
  expect(await rig.cli.allow(command.request)).toMatchObject({
    success: true,
  });
  await rig.settled(command.sent);
  expect(rig.model.toolResults()).toContain('Done.');

  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const questions = [{ question: 'Which?', header: 'Colour', multiSelect: false, options }];
  const question = await raise(use('AskUserQuestion', { questions }));
  expect(await respond(question.request, { option: 'Red' })).toMatchObject({ success: true });
  await rig.settled(question.sent);

  const plan = await raise(use('ExitPlanMode', { plan: 'Do it' }));
  expect(plan.request.kind).toBe('plan');
  expect(await respond(plan.request, { decision: 'allow' })).toMatchObject(onlyTheUser);
  expect(await respond(plan.request, { decision: 'deny' })).toMatchObject({ success: true });

  rig.host.trustsProject = false;
  const [dialog] = (await rig.agent()).requests;
  const labelled = (start) => ({ option: dialog.options.find((label) => label.startsWith(start)) });
  expect(await respond(dialog, labelled('Yes'))).toMatchObject(onlyTheUser);
  expect(await respond(dialog, labelled('No'))).toMatchObject({ success: true });
});
