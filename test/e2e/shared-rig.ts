import { afterAll, inject, onTestFailed } from 'vitest';
import { startRig } from '../support/rig.ts';

/**
 * One rig for several tests of a file, each of which leaves it at rest. `prepare` runs once.
 * The result gives a test that rig, with no call of the model on record. A test that fails does not pass it on.
 */
export function sharedRig(prepare) {
  let rig;
  const close = async () => {
    await rig?.close();
    rig = undefined;
  };
  afterAll(close);
  return async () => {
    onTestFailed(close);
    if (!rig) {
      rig = await startRig({ remote: inject('remote') });
      await prepare?.(rig);
    }
    rig.model.calls.length = 0;
    return rig;
  };
}
