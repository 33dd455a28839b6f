import { mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure, writeFile } from '../support/harness.ts';
import { reusedRig } from './shared-rig.ts';

const reuse = reusedRig();
test('paths are judged as they are on disk, and a call that is too long is refused and audited', async () => {
  const rig = await reuse();
  const cases = [
    ['create_session', { root_path: writeFile(join(rig.root, 'file'), '') }, /not a folder/],
    ['create_session', { root_path: '/tmp\0' }, /not a folder/],
    ['send_message_to_agent', { agent_name: 'Agent_1', message: '\0'.repeat(3_000_000) }, /over 16,777,216 bytes/],
  ];
  for (const [tool, input, cause] of cases) {
    expect(await rig.call(tool, input)).toMatchObject({
      ...failure('ValidationError', cause),
      execution_duration_ms: expect.any(Number),
    });
  }
  const { entries } = await rig.cliJson('audit');
  expect(entries.map(({ operation, success, metadata }) => [operation, success, metadata.error_type])).toEqual(
    cases.map(([tool]) => [tool, false, 'ValidationError']),
  );
  expect(statSync(rig.state).mode & 0o777).toBe(0o700);

  symlinkSync(rig.project, join(rig.home, 'link'));
  const session = await rig.ok('create_session', { root_path: '~/link/', session_name: null });
  expect(session).toMatchObject({ root_path: rig.project, session_name: 'project' });
});

test('a folder that has gone, and a broken config.json, are named before anything is made', async () => {
  const rig = await reuse();
  await rig.session();
  rmSync(rig.project, { recursive: true });
  expect(await rig.call('create_agent', { session_id: 'main' })).toMatchObject(failure('ValidationError', /is gone/));
  mkdirSync(rig.project);

  const config = join(rig.state, 'config.json');
  writeFile(config, '{\n  "tabs": "none"\n  "max_agents": 2\n}');
  expect(await rig.call('create_agent', { session_id: 'main' })).toMatchObject(
    failure('ValidationError', /config\.json.*line 3/),
  );
  writeFile(
    config,
    `\ufeff// mine\r\n${JSON.stringify(rig.settings, null, 2).replace(/\n}$/, ',\n}').replaceAll('\n', '\r\n')}`,
  );
  expect(await rig.ok('create_agent', { session_id: 'main' })).toMatchObject({
    agent_name: 'Agent_1',
    status: 'ACTIVE',
  });
});
