import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLAUDE, failure, writeFile } from '../support/harness.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
const choose = (rig, { request_id }, option) => rig.call('respond_to_request', { request_id, option });
const nextState = async (rig) => (await rig.ok('wait_for_agents')).agents[0];

test('dialogs are put to the caller one after another, while a message waits', async () => {
  const rig = await reuse();
  writeFile(join(rig.home, '.claude.json'), JSON.stringify({ hasCompletedOnboarding: true }));
  writeFile(join(rig.project, '.mcp.json'), JSON.stringify({ mcpServers: { extra: { command: 'true' } } }));
  const agent = await rig.agent();
  const [trust] = agent.requests;
  expect(agent.status).toBe('STARTING');
  expect(trust).toMatchObject({
    kind: 'dialog',
    text: expect.stringContaining(rig.project),
    options: ['No, exit', 'Yes, I trust this folder'],
  });
  const sent = await rig.send('Agent_1', 'once you are ready');
  expect(sent).toMatchObject({ state: 'queued', requests: [trust] });
  expect(await choose(rig, trust, 'Maybe')).toMatchObject(
    failure('ValidationError', /"No, exit", "Yes, I trust this folder"/),
  );

  expect(await choose(rig, { request_id: 'agent_1' }, 'No, exit')).toMatchObject(
    failure('ValidationError', new RegExp(`Give the id of what it asks: ${trust.request_id}`)),
  );

  rig.person(agent).scroll();
  expect(await choose(rig, trust, 'yes, i trust this folder')).toMatchObject({ success: true });
  const [servers] = (await nextState(rig)).requests;
  expect(servers.options).toContain('Continue without using this MCP server');
  expect(await choose(rig, servers, 'Continue without using this MCP server')).toMatchObject({ success: true });
  expect(await rig.settled(sent)).toMatchObject([{ state: 'answered' }]);
});

test('a Claude Code that has never been run is reported with its screen and one remedy, and a refusal to trust the folder holds', async () => {
  const rig = await reuse();
  rmSync(join(rig.home, '.claude.json'));
  const agent = await rig.agent();
  expect(agent.requests).toMatchObject([
    {
      text: expect.stringContaining('Choose the text style'),
      options: expect.arrayContaining(['Auto (match terminal)', 'Dark mode']),
    },
  ]);
  expect(agent.warnings).toEqual([expect.stringContaining('Run `claude` once in a terminal')]);

  await choose(rig, agent.requests[0], 'Light mode');
  const [notes] = (await nextState(rig)).requests;
  expect(notes).toMatchObject({ text: expect.stringContaining('Security notes'), options: ['Continue'] });
  await choose(rig, notes, 'Continue');
  const [trust] = (await nextState(rig)).requests;
  expect(trust.text).toContain('Trust this folder?');

  await choose(rig, trust, 'No, exit');
  expect(await nextState(rig)).toMatchObject({
    status: 'ERROR',
    requests: [],
    error: expect.stringContaining('while starting'),
  });
  expect(readFileSync(join(rig.home, '.claude.json'), 'utf8')).not.toMatch(/"hasTrustDialogAccepted": true/);
});

test('an unknown start-up screen is reported with its text, and nothing is pressed', async () => {
  const rig = await reuse();
  const wrapper = `#!/bin/sh\nprintf "One-time code: "\nread code\nexec '${CLAUDE}' "$@"\n`;
  rig.configure({ claude_command: writeFile(join(rig.root, 'wrapper'), wrapper, 0o755) });
  const agent = await rig.agent();
  expect(agent).toMatchObject({
    status: 'STARTING',
    requests: [{ kind: 'dialog', text: 'One-time code:', options: [] }],
  });
  expect(await choose(rig, agent.requests[0], 'Yes')).toMatchObject(failure('ValidationError', /needs the user/));
  rig.person(agent).press('Enter');
  await expect.poll(rig.status).toMatchObject({ status: 'ACTIVE', requests: [] });
});

test.each([
  ["the user's", (rig) => rig.home],
  ["the project's", (rig) => rig.project],
])('with mods off in %s settings, create_agent says so and names the fix', async (_, folderOf) => {
  const rig = await reuse();
  writeFile(join(folderOf(rig), '.claude/settings.json'), JSON.stringify({ disableAllHooks: true }));
  await rig.session();
  expect(await rig.call('create_agent', { session_id: 'main' })).toMatchObject(
    failure('OperationError', /Mods are off.*Remove disableAllHooks/),
  );
  expect(await rig.agents()).toEqual([]);
});
