import { useState } from 'preact/hooks';
import { stateWords } from '../../src/core/agent/status.ts';
import { briefDuration, counted } from '../../src/core/text.ts';
import type { Need } from '../lib/needs.ts';
import { agentLink, boardLink, sessionLink } from '../lib/route.ts';
import type { AgentState, SessionState, TeamState } from '../lib/team.ts';
import { dollars, Elapsed, Empty, Gauge, Said, State } from '../parts/basics.tsx';
import { Progress, TaskName } from '../parts/tasks.tsx';
import { Visible, withPlainEmoji } from '../parts/text.tsx';
import { NewAgent } from './agent-form.tsx';
import { Needs } from './needs.tsx';
import { NewSession } from './session-forms.tsx';

const SHOWN_NEEDS = 8;
const NOTABLE_SILENCE_SECONDS = 30;

export function Doing({ agent }: { agent: AgentState }) {
  const reply = agent.activity === 'idle' && !agent.last_failure && agent.last_reply;
  const silence = agent.silent_seconds ?? 0;
  const detail = agent.current_tool_detail?.replace(`${agent.working_directory}/`, '') ?? '';
  return (
    <>
      {agent.task_id && (
        <div class="line">
          <TaskName sessionId={agent.session_id} id={agent.task_id} title={agent.task_title} />
        </div>
      )}
      {agent.reviewing && (
        <div class="line">
          Reviewing <TaskName sessionId={agent.session_id} id={agent.reviewing} tab="review" />
        </div>
      )}
      {agent.last_failure && (
        <div class="line wrong">
          <Said text={agent.last_failure.error} />
        </div>
      )}
      {!agent.current_tool && silence >= NOTABLE_SILENCE_SECONDS && (
        <div class="line quiet">Silent for {briefDuration(silence * 1000)}</div>
      )}
      {agent.current_tool ? (
        <div class="line quiet">
          <span class="id">
            <Visible text={agent.current_tool} />
          </span>{' '}
          <Visible text={detail} />
        </div>
      ) : (
        reply && (
          <div class="line quiet">
            <Visible text={withPlainEmoji(reply)} />
          </div>
        )
      )}
    </>
  );
}

const AgentRow = ({ agent }: { agent: AgentState }) => (
  <tr>
    <th scope="row">
      <a href={agentLink(agent.agent_name)}>{agent.agent_name}</a>
      <div class="line quiet">
        <Visible text={agent.specialization ?? agent.role ?? ''} />
      </div>
    </th>
    <td class="status">
      <State words={stateWords(agent)} /> <Elapsed since={agent.since} />
    </td>
    <td class="doing">
      <Doing agent={agent} />
    </td>
    <td class="number" data-label="Queue">
      {agent.queued_messages || <span class="quiet">–</span>}
    </td>
    <td class="number" data-label="Context">
      <Gauge percent={agent.context_percent} />
    </td>
    <td class="number" data-label="Cost">
      {dollars(agent.cost_usd)}
    </td>
    <td class="number" data-label="Memory">
      {agent.memory_mb === null ? <span class="quiet">–</span> : `${agent.memory_mb} MB`}
    </td>
  </tr>
);

const Session = ({ team, session }: { team: TeamState; session: SessionState }) => (
  <section class="card">
    <header class="bar">
      <h2>{session.session_name}</h2>
      <span class="quiet line grow">
        <Visible text={session.host ? `${session.host}:${session.root_path}` : session.root_path} /> ·{' '}
        {session.security_level.toLowerCase()} security
      </span>
      <a class="button plain" href={sessionLink(session.session_id)}>
        Settings
      </a>
      <NewAgent team={team} session={session} />
    </header>
    <a
      class="bar progress-link"
      href={boardLink(session.session_id)}
      hidden={Object.keys(session.task_counts).every((status) => status === 'CANCELLED')}
    >
      <Progress counts={session.task_counts} />
    </a>
    {session.agents.length === 0 ? (
      <Empty title="No agents yet">Each agent is a Claude Code that works in this folder.</Empty>
    ) : (
      <table class="rows agents">
        <thead>
          <tr>
            <th>Agent</th>
            <th>State</th>
            <th>Doing</th>
            {['Queue', 'Context', 'Cost', 'Memory'].map((title) => (
              <th class="number">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {session.agents.map((agent) => (
            <AgentRow key={agent.agent_id} agent={agent} />
          ))}
        </tbody>
      </table>
    )}
  </section>
);

export function Overview({ team, needs }: { team: TeamState; needs: Need[] }) {
  const { sessions } = team;
  const [limit, setLimit] = useState(SHOWN_NEEDS);
  if (sessions.length === 0) {
    return (
      <div class="empty welcome">
        <h1>Muster your first team</h1>
        <p>A session is a project folder in which agents work. Create one here, or ask Claude Desktop to.</p>
        <NewSession team={team} kind="primary" />
      </div>
    );
  }
  const agents = sessions.flatMap((session) => session.agents);
  const working = agents.filter(({ activity }) => activity === 'working').length;
  const cost = sessions.reduce((sum, session) => sum + session.cost_usd, 0);
  return (
    <>
      <section class="stack" aria-label="Needs you">
        <h1>
          {needs.length > 0 ? (
            <>
              Needs you <span class="count">{needs.length}</span>
            </>
          ) : (
            'Nothing needs you'
          )}
        </h1>
        {needs.length === 0 && <p class="quiet">Requests, questions and finished work will appear here.</p>}
        <Needs needs={needs.slice(0, limit)} />
        {needs.length > limit && (
          <button class="plain" onClick={() => setLimit(Infinity)}>
            Show {needs.length - limit} more
          </button>
        )}
      </section>
      <section class="stack" aria-label="Sessions">
        <header class="title">
          <h2>Sessions</h2>
          <span class="quiet grow">
            {counted(agents.length, 'agent')} · {working} working · about {dollars(cost)}
          </span>
          <NewSession team={team} />
        </header>
        {sessions.map((session) => (
          <Session key={session.session_id} team={team} session={session} />
        ))}
      </section>
    </>
  );
}
