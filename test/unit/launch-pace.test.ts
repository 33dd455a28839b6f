import { availableParallelism } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LaunchPace } from '../../src/team/launch-pace.ts';
import { recordsOn, scratchStore, storedAgent } from '../support/records.ts';

const PLACES = availableParallelism() * 2;
const LAUNCHING = { status: 'STARTING', step: { type: 'launch', notBefore: 0 } };

async function crowdOf(count) {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const records = recordsOn(scratchStore());
  const { store, changes } = records;
  const pace = new LaunchPace(records);
  const admitted = [];
  const add = (fields) => {
    const agent = storedAgent(store, fields);
    void pace.admit(agent).then(() => admitted.push(agent.id));
    return agent;
  };
  const agents = Array.from({ length: count }, () => add(LAUNCHING));
  await vi.advanceTimersByTimeAsync(0);
  return { store, changes, admitted, agents, add };
}

test('launches go a few at a time, in order, and one that is ready or slow makes way', async () => {
  const { store, changes, admitted, agents } = await crowdOf(PLACES + 2);
  const first = (count) => agents.slice(0, count).map(({ id }) => id);
  expect(admitted).toEqual(first(PLACES));
  store.agents.save({ ...agents[0], status: 'ACTIVE', step: null });
  changes.announce(agents[0].id);
  await vi.advanceTimersByTimeAsync(0);
  expect(admitted).toEqual(first(PLACES + 1));
  await vi.advanceTimersByTimeAsync(3000);
  expect(admitted).toEqual(first(PLACES + 2));
});

test('a stop, or a launch on another machine, does not wait for the crowd', async () => {
  const { admitted, add } = await crowdOf(PLACES + 1);
  const others = [add({ status: 'ACTIVE', step: { type: 'stop' } }), add({ ...LAUNCHING, host: 'box' })];
  await vi.advanceTimersByTimeAsync(0);
  expect(admitted.slice(PLACES)).toEqual(others.map(({ id }) => id));
});
