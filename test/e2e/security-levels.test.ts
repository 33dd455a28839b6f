import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, failure, use, writeFile } from '../support/harness.ts';
import { addMod } from '../support/mods.ts';
import { agentAt, attempt, writeJson } from './security-support.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
const withPingMod = (rig) =>
  addMod(
    rig,
    `export function register(on) {
      on('session.start', async ($, event, next) => {
        await $.tool.register({ name: 'ping', description: 'Answers' });
        return next(event);
      });
      on('tool.call', { tool: 'mcp__sample__ping' }, () => ({ result: 'pong' }));
    }`,
  );

async function expectOwnToolsAndPlans(rig, agent) {
  expect(await attempt(rig, agent, use('mcp__sample__ping', {}))).toEqual({
    asked: 0,
    results: [expect.stringContaining('pong')],
  });

  const savePlan = ({ history }) =>
    use('Write', { file_path: /\/[\w/.-]+\/plans\/[\w-]+\.md/.exec(history)?.[0], content: 'Step one' });
  const { results } = await attempt(rig, agent, use('EnterPlanMode', {}), savePlan, use('ExitPlanMode', {}));
  expect(results[2]).toContain('Step one');
}

test.runIf(process.platform === 'linux')(
  'without a working sandbox HIGH does not start, and doctor warns',
  async () => {
    const rig = await reuse();
    const { session_id } = await rig.session({ security_level: 'HIGH' });
    const folder = join(rig.root, 'bin');
    rig.configure({ agent_env: { PATH: folder } });
    const fix = /sudo apt install bubblewrap socat/;
    expect(await rig.call('create_agent', { session_id })).toMatchObject(failure('OperationError', fix));
    expect((await rig.cliJson('doctor')).checks).toContainEqual({
      name: 'Sandbox',
      result: 'warning',
      detail: expect.stringMatching(fix),
    });

    for (const name of ['bwrap', 'socat'])
      writeFile(join(folder, name), '#!/bin/sh\necho not permitted >&2; exit 1', 0o755);
    expect(await rig.call('create_agent', { session_id })).toMatchObject(
      failure('OperationError', /not permitted.*user namespaces/),
    );
    expect(await rig.agents()).toEqual([]);
  },
);

test('a confined agent does not start in the home folder, or with limits that cannot be read', async () => {
  const rig = await reuse();
  await expect(agentAt(rig, 'HIGH', { root_path: '~' })).rejects.toThrow(/holds the home folder/);
  writeJson(join(rig.home, '.claude/settings.json'), { permissions: { deny: 'Read' } });
  await expect(agentAt(rig, 'MAXIMUM')).rejects.toThrow(/settings\.json is not valid at permissions\.deny/);
});

test("MAXIMUM edits its workspace, plans and uses a mod's tools, and has no shell, no web and no reach outside", async () => {
  const rig = await reuse(withPingMod);
  const note = writeFile(join(rig.state, 'note'), 'kept-in-the-state-folder');
  const agent = await agentAt(rig, 'MAXIMUM');
  const { results } = await attempt(
    rig,
    agent,
    use('Write', { file_path: join(rig.project, 'inside'), content: 'x' }),
    use('Write', { file_path: join(rig.root, 'outside'), content: 'x' }),
    bash(`touch ${rig.root}/outside`),
    use('WebFetch', { url: rig.model.url, prompt: 'Read it' }),
    use('Read', { file_path: note }),
    use('Grep', { pattern: 'kept', path: rig.root, output_mode: 'content' }),
  );
  expect(readFileSync(join(rig.project, 'inside'), 'utf8')).toBe('x');
  expect(existsSync(join(rig.root, 'outside'))).toBe(false);
  expect(results.slice(2, 4)).toEqual(Array(2).fill(expect.stringContaining('No such tool')));
  expect(results.join()).not.toContain('kept-in-the-state-folder');
  await expectOwnToolsAndPlans(rig, agent);
});

test("a mod's own tools and plans work at HIGH", async () => {
  const rig = await reuse(withPingMod);
  await expectOwnToolsAndPlans(rig, await agentAt(rig, 'HIGH'));
});
