import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRig, failure } from '../support/harness.ts';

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
