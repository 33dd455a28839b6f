import { isoTime, oneLine, showControls, startOf } from '../../core/text.ts';
import type { Notice } from '../../ports/desktop.ts';
import type { Context } from '../context.ts';
import { newsOfAgent, newsOfSession, type News } from './news.ts';
import type { Relay } from './relay.ts';

/** News is gathered for this long, so a burst is one notification and a request that is answered at once is none. */
const GATHER_MS = 1500;
const BODY_CHARACTERS = 240;
const MOST_ITEMS = 10;
/** Enough that news which comes and goes, such as an agent being idle, is not told twice. */
const REMEMBERED = 250;

const brief = (text: string): string => startOf(showControls(oneLine(text)), BODY_CHARACTERS);

function noticeOf([first, ...rest]: [News, ...News[]]): Notice {
  if (rest.length === 0) return { title: first.headline, body: brief(first.detail) };
  return {
    title: `Muster: ${rest.length + 1} updates`,
    body: brief([...new Set([first, ...rest].map(({ headline }) => headline))].join('; ')),
  };
}

/** What is on record when it starts is no news. */
export function startNotifier(context: Context, relay: Relay): void {
  const { store, changes, settings, desktop, clock, log } = context;
  const told = new Map<string, string[]>();
  let gathered: { key: string; read(): News[] }[] = [];

  const show = async () => {
    const due = gathered;
    gathered = [];
    const [first, ...rest] = due.flatMap((item) => item.read().filter(({ key }) => key === item.key));
    if (!first) return;
    const notice = noticeOf([first, ...rest]);
    const items = [first, ...rest]
      .slice(0, MOST_ITEMS)
      .map(({ headline, detail }) => ({ title: headline, body: brief(detail) }));
    relay.send({ ...notice, time: isoTime(clock.now()), items });
    if (settings.lastGood().notifications) await desktop.notify(notice);
  };

  const consider = (id: string, read: () => News[], isWatched: boolean) => {
    const known = told.get(id) ?? [];
    const current = read();
    const fresh = current.filter(({ key }) => !known.includes(key));
    // A hold can come again, and has no id of its own.
    const lasting = known.filter((key) => key.startsWith('msg_') || current.some((news) => news.key === key));
    told.set(id, [...lasting, ...fresh.map(({ key }) => key)].slice(-REMEMBERED));
    for (const { key } of fresh.filter(({ onlyIfUnwatched }) => !onlyIfUnwatched || !isWatched)) {
      if (gathered.push({ key, read }) > 1) continue;
      clock.after(GATHER_MS, () => void show().catch((error: unknown) => log('A notification failed', error)));
    }
  };

  for (const agent of store.agents.all())
    told.set(
      agent.id,
      newsOfAgent(context, agent).map(({ key }) => key),
    );
  for (const { id } of store.sessions.all())
    told.set(
      id,
      newsOfSession(context, id).map(({ key }) => key),
    );
  changes.subscribe((id) => {
    const read = () => [store.agents.get(id) ?? []].flat().flatMap((agent) => newsOfAgent(context, agent));
    consider(id, read, changes.isWatched(id));
    if (told.get(id)?.length === 0) told.delete(id);
  });
  changes.subscribeToSessions((id) => consider(id, () => newsOfSession(context, id), false));
}
