import { stateWords } from '../../src/core/agent/status.ts';
import type { Need } from '../lib/needs.ts';
import { agentLink, sessionLink } from '../lib/route.ts';
import { shell } from '../lib/shell.ts';
import type { AgentState, SessionState, TeamState } from '../lib/team.ts';
import { Elapsed, Empty, Fact, Gauge, Said, State, Tabs } from '../parts/basics.tsx';
import { AgentControls } from './agent-controls.tsx';
import { Conversation } from './conversation.tsx';
import { Needs } from './needs.tsx';
import { Doing } from './overview.tsx';
import { Review } from './review.tsx';
import { Spent } from './session.tsx';
import { LiveTerminal } from './terminal.tsx';

interface AgentPageProps {
  team: TeamState;
  session: SessionState;
  agent: AgentState;
  needs: Need[];
  tab: string | undefined;
}

const Facts = ({ session, agent }: Pick<AgentPageProps, 'session' | 'agent'>) => (
  <dl class="facts">
    <Fact name="Session">
      <a href={sessionLink(session.session_id)}>{session.session_name}</a>
    </Fact>
    <Fact name="Role">{agent.role}</Fact>
    <Fact name="Focus">{agent.specialization}</Fact>
    <Fact name={agent.branch ? 'Branch' : 'Folder'}>{agent.branch ?? agent.working_directory}</Fact>
    <Fact name="Queue">{agent.queued_messages}</Fact>
    <Fact name="Context">
      <Gauge percent={agent.context_percent} />
    </Fact>
    <Fact name="Cost">
      <Spent cost={agent.cost_usd} budget={agent.budget_usd} />
    </Fact>
    <Fact name="Mode">{agent.permission_mode}</Fact>
    <Fact name="Memory">{agent.memory_mb !== null && `${agent.memory_mb} MB`}</Fact>
    <Fact name="Doing">
      {(agent.task_id ?? agent.reviewing ?? agent.current_tool) && (
        <Doing agent={{ ...agent, last_reply: null, last_failure: null }} />
      )}
    </Fact>
  </dl>
);

export function AgentPage({ team, session, agent, needs, tab = 'conversation' }: AgentPageProps) {
  const name = agent.agent_name;
  const tabs = {
    Conversation: agentLink(name),
    Terminal: agentLink(name, 'terminal'),
    Changes: agentLink(name, 'changes'),
  };
  const isShownBelow = ({ type }: Need) =>
    (type === 'task' && tab === 'changes') || (type === 'failure' && tab === 'conversation');
  const isOwn = (need: Need) => need.agent === agent || (need.type === 'budget' && need.session === session);
  return (
    <div class="stack">
      <header class="title">
        <h1>{name}</h1>
        <span class="grow">
          <State words={stateWords(agent)} /> <Elapsed since={agent.since} />
        </span>
        <AgentControls agent={agent} />
      </header>
      <Facts session={session} agent={agent} />
      {agent.notices.map((text) => (
        <p class="notice">
          <Said text={text} />
        </p>
      ))}
      <Needs needs={needs.filter((need) => isOwn(need) && !isShownBelow(need))} />
      <Tabs label={name} tabs={tabs} current={agentLink(name, tab)} />
      {tab === 'terminal' ? (
        <LiveTerminal name={name} isHeadless={agent.headless} mayType={!shell.isChat || team.trusts_chat_view} />
      ) : tab !== 'changes' ? (
        <Conversation agent={agent} />
      ) : agent.branch ? (
        <Review session={session} which={{ agent_name: name }} />
      ) : (
        <div class="card">
          <Empty title="No branch of its own">
            {name} works directly in the project folder, so there is nothing to merge.
          </Empty>
        </div>
      )}
    </div>
  );
}
