import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/files.ts';
import { createRig, failure, say, use } from '../support/harness.ts';

const FORM = {
  type: 'object',
  properties: {
    engine: { type: 'string', enum: ['pg', 'my'], enumNames: ['Postgres', 'MySQL'] },
    copies: { type: 'integer' },
    note: { type: 'string' },
    backup: { type: 'boolean' },
  },
  required: ['engine'],
};

test("an MCP server's question is a request, which a caller or the person can answer", async () => {
  const rig = await createRig();
  const shop = { command: process.execPath, args: [join(CHECKOUT, 'test/support/asking-server.mjs')] };
  await rig.setClaudeState({ mcpServers: { shop } });
  const person = rig.person(
    await rig.agent({ claude_config: { permission_mode: 'manual', allowed_tools: ['mcp__shop'] } }),
  );
  const repeatResult = ({ toolResults }) => say(JSON.parse(toolResults[0]).content[0].text);
  const ask = (question) => rig.ask('Agent_1', rig.model.cue(use('mcp__shop__ask', question), repeatResult));
  const toldServer = async (sent) => JSON.parse((await rig.settled(sent))[0].response);

  const form = await ask({ message: 'Which database?', requestedSchema: FORM });
  expect(form.requests).toMatchObject([
    { kind: 'question', summary: expect.stringContaining('shop asks: Which database?') },
  ]);
  const { request_id, questions } = form.requests[0];
  expect(questions[0].options).toEqual([{ label: 'Postgres' }, { label: 'MySQL' }]);
  const answer = (answers) => rig.call('respond_to_request', { request_id, answers });
  expect(await answer({ engine: 'Oracle' })).toMatchObject(failure('ValidationError', /one of: "Postgres", "MySQL"/));
  rig.configure({ approvals: 'person' });
  expect(await answer({ engine: 'MySQL' })).toMatchObject(failure('SecurityError', /only the user/));
  rig.configure({});
  const note = '$(touch made) `x` "\n!ls';
  expect(await answer({ engine: 'mysql', copies: '2', note })).toMatchObject({ success: true });
  expect(await toldServer(form)).toEqual({ action: 'accept', content: { engine: 'my', copies: 2, note } });

  const link = await ask({ mode: 'url', message: 'Log in', url: `${rig.model.url}/login`, elicitationId: 'one' });
  expect(link.requests).toMatchObject([
    { kind: 'dialog', text: expect.stringContaining('/login'), options: ['Accept', 'Decline'] },
  ]);
  await rig.ok('respond_to_request', { request_id: link.requests[0].request_id, option: 'Decline' });
  expect(await toldServer(link)).toEqual({ action: 'decline' });

  const plain = await ask({ message: 'Sure?', requestedSchema: { type: 'object', properties: {} } });
  person.press('Escape');
  await expect.poll(rig.status).toMatchObject({ activity: 'idle', requests: [] });
  expect(await toldServer(plain)).toEqual({ action: 'cancel' });
});
