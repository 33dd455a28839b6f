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
  return { batches, emitTogether };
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

test('a bridge that is no longer wanted falls silent', async () => {
  const { batches, emitTogether } = channelAnswered(GONE);
  await emitTogether('a');
  await emitTogether('b');
  expect(batches).toEqual([[1]]);
});
