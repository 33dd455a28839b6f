import type { Agent } from '../../core/agent/agent.ts';
import { activityOf } from '../../core/agent/state.ts';
import { Groups } from '../../core/groups.ts';
import type { AgentId, SessionId } from '../../core/names.ts';
import { isoTime, oneLine, showControls, startOf } from '../../core/text.ts';
import type { Notice } from '../../ports/desktop.ts';
import type { Context } from '../context.ts';
import { dependsOnOthers } from '../work/board.ts';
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

  // Such an agent can turn out to have finished with no change of its own, as when another takes the last task.
  const undecided = new Groups<SessionId, AgentId>();
  const track = (agent: Agent) => {
    if (activityOf(agent) === 'idle' && dependsOnOthers(context, agent)) undecided.add(agent.sessionId, agent.id);
    else undecided.delete(agent.sessionId, agent.id);
  };

  for (const agent of store.agents.all()) {
    told.set(
      agent.id,
      newsOfAgent(context, agent).map(({ key }) => key),
    );
    track(agent);
  }
  for (const { id } of store.sessions.all())
    told.set(
      id,
      newsOfSession(context, id).map(({ key }) => key),
    );
  const considerAgent = (id: AgentId) => {
    const read = () => [store.agents.get(id) ?? []].flat().flatMap((agent) => newsOfAgent(context, agent));
    consider(id, read, changes.isWatched(id));
    if (told.get(id)?.length === 0) told.delete(id);
    const agent = store.agents.get(id);
    if (agent) track(agent);
  };
  changes.subscribe(considerAgent);
  changes.subscribeToSessions((id) => {
    consider(id, () => newsOfSession(context, id), false);
    for (const agentId of undecided.of(id)) {
      undecided.delete(id, agentId);
      considerAgent(agentId);
    }
  });
}
