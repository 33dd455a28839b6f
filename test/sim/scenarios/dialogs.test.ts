import { expect, test } from 'vitest';
import { createRig, failure } from '../rig.ts';

test('a dialog that the person answers in the tab leaves the status', async () => {
  const rig = createRig();
  rig.host.trustsProject = false;
  const agent = await rig.agent();
  const [{ request_id, text }] = agent.requests;
  rig.claude(agent).choose(text, 'Yes, I trust this folder');
  await rig.until(async () =>
    expect(await rig.status()).toMatchObject({ status: 'ACTIVE', activity: 'idle', requests: [] }),
  );
  expect(await rig.call('respond_to_request', { request_id, option: 'No, exit' })).toMatchObject(
    failure('OperationError', /already settled/),
  );
});
