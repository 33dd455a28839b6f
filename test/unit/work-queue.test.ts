import { expect, test } from 'vitest';
import { WorkQueue } from '../../src/engine/work-queue.ts';
import { Time } from '../sim/world/time.ts';

/** `reconcile` gets the number of the step. `steps` has the time at which each began. */
function queueOf(reconcile) {
  const time = new Time();
  const steps = [];
  const queue = new WorkQueue(
    time.clockFor(() => true),
    {
      reconcile: () => reconcile(steps.push(time.awake), time),
      backoff: { firstMs: 100, longestMs: 400 },
      onFailure() {},
    },
  );
  const pass = async (ms) => {
    const end = { isReached: false };
    time.after(ms, () => (end.isReached = true));
    while (!end.isReached) await time.step();
  };
  return { queue, steps, time, pass };
}

const failing = () => Promise.reject(new Error('no'));

test('a failing step is tried again after pauses that double up to the longest, and a wake does not shorten them', async () => {
  const { queue, steps, pass } = queueOf(failing);
  for (let wakes = 0; wakes < 12; wakes++) {
    queue.wake('key');
    await pass(100);
  }
  expect(steps).toEqual([0, 100, 300, 700, 1100]);
});

test('a step that only leads to another does not end a row of failures', async () => {
  const { queue, steps, pass } = queueOf((step) => (step % 2 === 0 ? 0 : failing()));
  queue.wake('key');
  await pass(800);
  expect(steps).toEqual([0, 100, 100, 300, 300, 700, 700]);
});

test('a hurry ends a pause, even after the machine has slept', async () => {
  const { queue, steps, time, pass } = queueOf(failing);
  queue.wake('key');
  await pass(10);
  time.suspend(3_600_000, { isMac: false });
  queue.hurry('key');
  await pass(10);
  expect(steps).toEqual([0, 10]);
});

test('the steps of one key never overlap, and wakes during a step give one more', async () => {
  const { queue, steps, pass } = queueOf((_, time) => time.sleep(50).then(() => null));
  for (let wakes = 0; wakes < 3; wakes++) {
    queue.wake('key');
    await pass(10);
  }
  await pass(1000);
  expect(steps).toEqual([0, 50]);
});

test('a caller gets the error of a step that began after its call, and of no earlier one', async () => {
  const { queue, pass } = queueOf((step, time) => time.sleep(50).then(() => Promise.reject(new Error(`step ${step}`))));
  queue.wake('key');
  await pass(10);
  const outcomes = Promise.allSettled([queue.join('key'), queue.step('key')]);
  await pass(100);
  expect((await outcomes).map(({ reason }) => reason.message)).toEqual(['step 1', 'step 2']);
});
