import { networkInterfaces } from 'node:os';
import { expect, test } from 'vitest';
import { startRig } from '../support/rig.ts';

const hasNetwork = Object.keys(networkInterfaces()).some((name) => name !== 'lo');

test.runIf(hasNetwork)('the rig makes no login where more than loopback is in reach', async () => {
  await expect(startRig({ subscriber: true })).rejects.toThrow('nothing but loopback');
});
