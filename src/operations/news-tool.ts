import * as z from 'zod';
import type { Agent } from '../core/agent/agent.ts';
import type { Session } from '../core/session.ts';
import { nameOf } from '../core/submission/submission.ts';
import { newsOfAgent, newsOfSession, type News } from '../engine/observers/news.ts';
import { sleep } from '../ports/clock.ts';
import { defineOperation } from './operation.ts';
import { awaitsCaller } from './submission-views.ts';
import type { Team } from './team.ts';

/** A burst is then one answer, and a busy team is looked over no more often than this. */
const GATHER_MS = 1000;
const REMEMBERED = 500;
/** Such news can go and come back, as when a finished agent is restarted, and is still the same news. */
const HAS_OWN_ID = /^\S+ (msg|req)_/;

/** It has no `detail`, which is where the words of agents are. */
type Headline = Omit<News, 'detail'>;

const ofAgent = (team: Team, agent: Agent): Headline[] =>
  newsOfAgent(team, agent).map(({ key, headline, onlyIfUnwatched }) => ({
    key: `${agent.id} ${key}`,
    headline: key.startsWith('req_') ? `${headline} (${key})` : headline,
    onlyIfUnwatched,
  }));

function ofSession(team: Team, { id }: Session): Headline[] {
  const reviews = team.store.submissions
    .activeIn(id)
    .filter((submission) => awaitsCaller(team, submission))
    .map((submission) => ({
      key: `${submission.id} review`,
      headline: `${nameOf(submission)} waits for a review or a merge`,
    }));
  return [...newsOfSession(team, id), ...reviews].map(({ key, headline }) => ({
    key: `${id} ${key}`,
    // That headline has the session's name, which is free text.
    headline: key === 'budget' ? `${id} has used its budget` : `${headline} (${id})`,
  }));
}

const standingNews = (team: Team): Headline[] => [
  ...team.store.agents.all().flatMap((agent) => ofAgent(team, agent)),
  ...team.store.sessions.all().flatMap((session) => ofSession(team, session)),
];

const endsAmong = (news: Headline[]): string[] =>
  news.flatMap(({ key, onlyIfUnwatched }) => (onlyIfUnwatched ? key : []));

export const newsTool = defineOperation({
  name: 'wait_for_news',
  title: 'Wait until something needs the user',
  description: 'Waits, for `muster monitor`, until what needs the user differs from what the caller knows.',
  effect: 'reads',
  forPeople: true,
  input: z.strictObject({
    known: z.array(z.string()).optional().describe('`known` of the previous result. Without it the call does not wait'),
  }),
  returns: "`headlines`, made only of Muster's own words and ids, and `known`",
  async run(team, input, { deadline }) {
    const { changes, store, clock } = team;
    // Work that ended before the first call is history, but a request from then still waits.
    const known = new Set(input.known ?? endsAmong(standingNews(team)));
    let onChange = () => {};
    const stops = [
      changes.subscribeToSessions(() => onChange()),
      changes.subscribe((id) => {
        const watched = changes.isWatched(id) && store.agents.get(id);
        if (watched) for (const key of endsAmong(ofAgent(team, watched))) known.add(key);
        onChange();
      }),
    ];
    const nextChange = () => deadline.race(new Promise<true>((resolve) => (onChange = () => resolve(true))));
    try {
      for (;;) {
        const news = standingNews(team);
        const standing = new Set(news.map(({ key }) => key));
        const past = [...known].filter((key) => !standing.has(key));
        const remembered = past.filter((key) => HAS_OWN_ID.test(key));
        const headlines = news.filter(({ key }) => !known.has(key)).map(({ headline }) => headline);
        // The caller hears of every difference, since the next daemon knows only what the caller tells it.
        const differs = headlines.length > 0 || remembered.length < past.length || known.size !== input.known?.length;
        if (differs || !(await nextChange()))
          return { headlines, known: [...remembered.slice(-REMEMBERED), ...standing] };
        await sleep(clock, GATHER_MS);
      }
    } finally {
      for (const stop of stops) stop();
    }
  },
});
