// An agent's conversation, read once and then only added to, so that the reader's place holds.
import { useRef, useState } from 'preact/hooks';
import type { ResultOf } from '../../src/operations/catalog.ts';
import { call } from './api.ts';
import { useLoaded } from './hooks.ts';
import type { AgentState } from './team.ts';

type Page = ResultOf<'read_conversation'>;
export type Message = Page['messages'][number];
export type Mark = Page['marks'][number];

export type Entry = { key: string; time: string } & (
  | { type: 'sent' | 'outcome'; message: Message }
  | { type: 'mark'; mark: Mark }
);

const PAGE = 20;

/** In the order in which things happened, and then the queue. */
function entriesOf(messages: Message[], marks: Mark[], hasOlder: boolean): Entry[] {
  const entries: Entry[] = [];
  const turns = new Set<string>();
  for (const message of messages.filter(({ state }) => state !== 'queued')) {
    const { message_id: id, delivered_at: deliveredAt, ended_at: endedAt, state } = message;
    entries.push({ type: 'sent', key: id, time: deliveredAt ?? endedAt ?? '', message });
    // The messages of one turn share its outcome.
    const turn = deliveredAt ? `${endedAt} ${state}` : id;
    if (endedAt && !turns.has(turn)) entries.push({ type: 'outcome', key: `${id} end`, time: endedAt, message });
    turns.add(turn);
  }
  const start = hasOlder ? (entries.map(({ time }) => time).toSorted()[0] ?? '') : '';
  for (const mark of marks)
    if (mark.time >= start) entries.push({ type: 'mark', key: `${mark.time} ${mark.type}`, time: mark.time, mark });
  const queued = messages.filter(({ state }) => state === 'queued');
  return [
    ...entries.toSorted((a, b) => a.time.localeCompare(b.time)),
    ...queued.map((message) => ({ type: 'sent' as const, key: message.message_id, time: message.queued_at, message })),
  ];
}

export function useConversation({ agent_name, revision }: AgentState) {
  const [pages, setPages] = useState(1);
  const known = useRef({ ended: new Map<string, Message>(), pages: 0, hasOlder: true }).current;
  const place = useRef<{ cursor?: number; oldest?: string | undefined }>({}).current;
  const read = async (more: { cursor?: number | undefined; before?: string | undefined }) => {
    const page = await call('read_conversation', { agent_name, limit: PAGE, whole: true, ...more });
    for (const message of page.messages) if (message.ended_at) known.ended.set(message.message_id, message);
    return page;
  };
  const load = async () => {
    let page: Page | undefined;
    for (; known.pages < pages; known.pages++) {
      const older = await read({ before: place.oldest });
      if (place.cursor === undefined) page = older;
      place.cursor ??= older.cursor;
      place.oldest = older.messages[0]?.message_id ?? place.oldest;
      known.hasOlder = older.has_older;
    }
    while (!page || page.has_newer) {
      page = await read({ cursor: place.cursor });
      place.cursor = page.cursor;
    }
    const ended = [...known.ended.values()].toSorted((a, b) => a.queued_at.localeCompare(b.queued_at));
    return { entries: entriesOf([...ended, ...page.open], page.marks, known.hasOlder), hasOlder: known.hasOlder };
  };
  return { ...useLoaded(load, [revision, pages]), readOlder: () => setPages(pages + 1) };
}
