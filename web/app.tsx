import { useEffect, useRef } from 'preact/hooks';
import { useNeeds, type Need } from './lib/needs.ts';
import { useRoute } from './lib/route.ts';
import type { LiveTeam, TeamState } from './lib/team.ts';
import { Empty, Pending, Tabs } from './parts/basics.tsx';
import { Brand, ConnectionState, Notices, Warnings } from './parts/frame.tsx';
import { AgentPage } from './views/agent.tsx';
import { Audit } from './views/audit.tsx';
import { Board } from './views/board.tsx';
import { Overview } from './views/overview.tsx';
import { Queue } from './views/queue.tsx';
import { Report } from './views/report.tsx';
import { SessionPage } from './views/session.tsx';
import { TaskPage } from './views/task.tsx';
import { Timeline } from './views/timeline.tsx';

const PAGES = {
  Team: '#/',
  Tasks: '#/tasks',
  Queue: '#/queue',
  Report: '#/report',
  Timeline: '#/timeline',
  Audit: '#/audit',
};
const PARENTS: Record<string, string> = { agent: '', session: '', task: 'tasks' };

const Missing = ({ what }: { what: string }) => (
  <Empty title={`There is no such ${what}`}>
    It may have been deleted. <a href="#/">See the team</a>
  </Empty>
);

function Page({ team, needs, route }: { team: TeamState; needs: Need[]; route: string[] }) {
  const [page, name, ...rest] = route;
  const { sessions } = team;
  if (page === 'timeline') return <Timeline />;
  if (page === 'audit') return <Audit team={team} />;
  if (page === 'agent') {
    const session = sessions.find(({ agents }) => agents.some((agent) => agent.agent_name === name));
    const agent = session?.agents.find((other) => other.agent_name === name);
    if (!session || !agent) return <Missing what="agent" />;
    return <AgentPage key={agent.agent_id} team={team} session={session} agent={agent} needs={needs} tab={rest[0]} />;
  }
  if (!page || sessions.length === 0) return <Overview team={team} needs={needs} />;
  if (page === 'queue') return <Queue sessions={sessions} />;
  const session = name ? sessions.find(({ session_id: id }) => id === name) : sessions[0];
  if (!session) return <Missing what="session" />;
  if (page === 'tasks') return <Board key={name} sessions={sessions} session={session} view={rest[0]} />;
  if (page === 'report') return <Report key={name} sessions={sessions} session={session} needs={needs} />;
  if (page === 'session') return <SessionPage team={team} session={session} />;
  if (page === 'task') return <TaskPage key={rest[0]} session={session} taskId={rest[0] ?? ''} tab={rest[1]} />;
  return <Missing what="page" />;
}

const Refused = () => (
  <div class="empty welcome">
    <h1>This page needs a new link</h1>
    <p>
      Its token is missing or out of date. Run <code>muster dashboard</code> in a terminal.
    </p>
  </div>
);

export function Dashboard({ team, connection, onShrink }: LiveTeam & { onShrink?: () => void }) {
  const route = useRoute();
  const [page = '', name] = route;
  const main = useRef<HTMLElement>(null);
  const needs = useNeeds(connection === 'refused' ? null : team);
  useEffect(() => {
    document.title = needs.length > 0 ? `(${needs.length}) Muster` : 'Muster';
  }, [needs.length]);
  // As after loading a page: the keyboard and the eye start at the top of what is new.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page, name, page === 'task' && route[2]]);
  return (
    <>
      <header class="top">
        <div>
          <Brand />
          <Tabs label="Pages" tabs={PAGES} current={`#/${PARENTS[page] ?? page}`} />
          <span class="connection" role="status">
            {needs.length > 0 && (
              <a class="count" href="#/">
                {needs.length} waiting
              </a>
            )}
            <ConnectionState connection={connection} />
          </span>
          {onShrink && (
            <button class="plain" onClick={onShrink}>
              Back to the chat
            </button>
          )}
        </div>
        <Warnings team={team} connection={connection} />
      </header>
      <main ref={main} tabIndex={-1}>
        {connection === 'refused' ? (
          <Refused />
        ) : team ? (
          <Page team={team} needs={needs} route={route} />
        ) : (
          <Pending error={undefined} />
        )}
      </main>
      <Notices />
    </>
  );
}
