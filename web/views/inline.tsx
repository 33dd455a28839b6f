// The small view in a chat: who needs you, each agent's state, and the board's progress.
import { stateWords, toneOf } from '../../src/core/agent/status.ts';
import { useAction } from '../lib/hooks.ts';
import { useNeeds } from '../lib/needs.ts';
import { newsOf } from '../lib/news.ts';
import { agentLink, boardLink } from '../lib/route.ts';
import type { LiveTeam, SessionState } from '../lib/team.ts';
import { ActionButton, dollars, Empty, Pending, Problem } from '../parts/basics.tsx';
import { Brand, ConnectionState, Notices, Warnings } from '../parts/frame.tsx';
import { Progress } from '../parts/tasks.tsx';
import { Needs } from './needs.tsx';

const SHOWN_NEEDS = 2;

const Session = ({ session }: { session: SessionState }) => (
  <section class="stack" aria-label={session.session_name}>
    <header class="title">
      <h2 class="grow">
        <a href={boardLink(session.session_id)}>{session.session_name}</a>
      </h2>
      <small>{dollars(session.cost_usd)}</small>
    </header>
    <Progress counts={session.task_counts} />
    <div class="chips">
      {session.agents.map((agent) => (
        <a key={agent.agent_id} href={agentLink(agent.agent_name)}>
          <span class={`state ${toneOf(stateWords(agent), agent.request_ids.length)}`}>{agent.agent_name}</span>{' '}
          <small>{[stateWords(agent), agent.task_id ?? agent.reviewing].filter(Boolean).join(' · ')}</small>
        </a>
      ))}
    </div>
  </section>
);

export function Inline({ team, connection, tellChat }: LiveTeam & { tellChat: (text: string) => Promise<void> }) {
  const needs = useNeeds(team);
  const action = useAction();
  return (
    <main class="inline">
      <header class="title">
        <Brand />
        <h1 class="grow">
          {team && (needs.length > 0 ? <span class="count">{needs.length} waiting</span> : 'Nothing needs you')}
        </h1>
        <small role="status">
          <ConnectionState connection={connection} />
        </small>
      </header>
      <Warnings team={team} connection={connection} />
      {!team && <Pending error={undefined} />}
      <Needs needs={needs.slice(0, SHOWN_NEEDS)} />
      {needs.length > SHOWN_NEEDS && <a href="#/">See {needs.length - SHOWN_NEEDS} more</a>}
      {team?.sessions.length === 0 && <Empty title="No sessions yet">Ask Claude to start a team in a project.</Empty>}
      {team?.sessions.map((session) => (
        <Session key={session.session_id} session={session} />
      ))}
      <Notices />
      <footer class="buttons">
        {team && (
          <ActionButton action={action} work={() => tellChat(newsOf(team.sessions, needs))}>
            Tell Claude the news
          </ActionButton>
        )}
        <a class="button" href="#/">
          Open the dashboard
        </a>
        <Problem text={action.error} />
      </footer>
    </main>
  );
}
