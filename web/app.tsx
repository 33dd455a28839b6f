import { useEffect, useRef } from 'preact/hooks';
import { useRoute } from './lib/hooks.ts';
import { needsOf, useTeam, type Need, type TeamState } from './lib/team.ts';
import { Empty, Pending, State, Tabs } from './parts/basics.tsx';
import { AgentPage } from './views/agent.tsx';
import { Audit } from './views/audit.tsx';
import { Overview } from './views/overview.tsx';
import { Tasks } from './views/tasks.tsx';
import { Timeline } from './views/timeline.tsx';

const PAGES = { Agents: '#/', Tasks: '#/tasks', Timeline: '#/timeline', 'Audit log': '#/audit' };
const CONNECTION_TONES = { connecting: 'off', live: 'idle', reconnecting: 'waiting', refused: 'failed' };

function Page({ team, needs, route: [page, name, tab] }: { team: TeamState; needs: Need[]; route: string[] }) {
  if (page === 'tasks') return <Tasks sessions={team.sessions} />;
  if (page === 'timeline') return <Timeline team={team} />;
  if (page === 'audit') return <Audit team={team} />;
  if (page !== 'agent') return <Overview sessions={team.sessions} hosts={team.hosts} needs={needs} />;
  const agent = team.sessions.flatMap(({ agents }) => agents).find((other) => other.agent_name === name);
  if (agent) return <AgentPage key={agent.agent_id} agent={agent} needs={needs} tab={tab} />;
  return (
    <Empty title="There is no such agent">
      It may have been deleted. <a href="#/">See all agents</a>
    </Empty>
  );
}

const Refused = () => (
  <div class="empty welcome">
    <h1>This page needs a new link</h1>
    <p>
      Its token is missing or out of date. Run <code>muster dashboard</code> in a terminal.
    </p>
  </div>
);

export function App() {
  const { team, connection } = useTeam();
  const route = useRoute();
  const [page = '', name] = route;
  const main = useRef<HTMLElement>(null);
  const needs = team && connection !== 'refused' ? needsOf(team) : [];
  useEffect(() => {
    document.title = needs.length > 0 ? `(${needs.length}) Muster` : 'Muster';
  }, [needs.length]);
  // As after loading a page: the keyboard and the eye start at the top of what is new.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page, name]);
  return (
    <>
      <header class="top">
        <div>
          <a class="brand" href="#/">
            <img src="/icon.svg" alt="" width={22} height={22} />
            Muster
          </a>
          <Tabs label="Pages" tabs={PAGES} current={page === 'agent' ? '#/' : `#/${page}`} />
          <span class="connection" role="status">
            {needs.length > 0 && (
              <a class="count" href="#/">
                {needs.length} waiting
              </a>
            )}
            <State words={connection} tone={CONNECTION_TONES[connection]} />
          </span>
        </div>
        {connection === 'reconnecting' && (
          <p class="notice" role="alert">
            Muster is not answering, so this may be out of date. If it does not come back, run{' '}
            <code>muster dashboard</code>.
          </p>
        )}
        {team?.warnings.map((text) => (
          <p class="notice" role="alert">
            {text}
          </p>
        ))}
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
    </>
  );
}
