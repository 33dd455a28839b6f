import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Channel } from '../../bridge/channel.ts';
import { GONE } from '../../bridge/wire.ts';

/** A channel whose batches of events get these statuses, and 200 after that. */
function channelAnswered(...statuses) {
  const channel = new Channel({ runId: 'run', instance: 1 });
  const batches = [];
  const post = async (route, body) => {
    if (route !== 'events') return new Promise(() => {});
    const { events } = JSON.parse(body);
    batches.push(events.map(({ seq }) => seq));
    return { status: statuses.shift() ?? 200, text: JSON.stringify({ acknowledged: events.at(-1).seq }) };
  };
  void channel.run({ post, sleep: async () => {} }, () => {});
  const emitTogether = async (...paths) => {
    const release = channel.hold();
    for (const path of paths) channel.emit({ type: 'file_used', path });
    release();
    await channel.flush();
  };
  return { channel, batches, emitTogether };
}

test('events travel together again after a rejected batch in which no single event was at fault', async () => {
  const { batches, emitTogether } = channelAnswered(413);
  await emitTogether('a', 'b');
  await emitTogether('c', 'd');
  expect(batches).toEqual([[1, 2], [1], [2], [3, 4]]);
});

test('a large backlog goes in several batches', async () => {
  const { batches, emitTogether } = channelAnswered();
  await emitTogether('x'.repeat(1_500_000), 'a', 'b');
  expect(batches).toEqual([[1], [2, 3]]);
});

test('of a backlog of states, the daemon hears the latest and those in which each turn began and ended', async () => {
  const { channel, batches } = channelAnswered();
  for (const type of ['live', 'live', 'taken', 'live', 'live', 'turn_ended', 'live', 'live']) channel.emit({ type });
  await channel.flush();
  expect(batches).toEqual([[2, 3, 5, 6, 8]]);
});

test('a bridge that is no longer wanted falls silent', async () => {
  const { batches, emitTogether } = channelAnswered(GONE);
  await emitTogether('a');
  await emitTogether('b');
  expect(batches).toEqual([[1]]);
});

test('a daemon that comes up just after a failed attempt hears the backlog before a poll', async () => {
  const channel = new Channel({ runId: 'run', instance: 1 });
  const heard = [];
  let failedBatches = 0;
  const post = async (route) => {
    if (failedBatches < 5) {
      if (route === 'events') failedBatches += 1;
      throw new Error('No daemon');
    }
    heard.push(route);
    return route === 'events' ? { status: 200, text: '{"acknowledged":1}' } : new Promise(() => {});
  };
  channel.emit({ type: 'person_typed' });
  void channel.run({ post, sleep: (ms) => sleep(ms / 50) }, () => {});
  await expect.poll(() => heard).toHaveLength(2);
  expect(heard).toEqual(['events', 'commands']);
});
