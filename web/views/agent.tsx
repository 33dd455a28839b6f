import { stateWords } from '../../src/core/agent/status.ts';
import { agentLink, type AgentState, type Need } from '../lib/team.ts';
import { dollars, Elapsed, Gauge, State, Tabs } from '../parts/basics.tsx';
import { Visible } from '../parts/text.tsx';
import { AgentControls } from './agent-controls.tsx';
import { Changes } from './changes.tsx';
import { Conversation } from './conversation.tsx';
import { Needs } from './needs.tsx';
import { Doing } from './overview.tsx';
import { LiveTerminal } from './terminal.tsx';

export function AgentPage({ agent, needs, tab = 'conversation' }: { agent: AgentState; needs: Need[]; tab?: string }) {
  const name = agent.agent_name;
  const tabs = {
    Conversation: agentLink(name),
    Terminal: agentLink(name, 'terminal'),
    Changes: agentLink(name, 'changes'),
  };
  return (
    <div class="stack">
      <header class="title">
        <h1>{name}</h1>
        <span class="grow">
          <State words={stateWords(agent)} /> <Elapsed since={agent.since} />
        </span>
        <AgentControls agent={agent} />
      </header>
      <dl class="facts">
        {agent.specialization && (
          <div>
            <dt>Focus</dt>
            <dd>
              <Visible text={agent.specialization} />
            </dd>
          </div>
        )}
        <div>
          <dt>{agent.branch ? 'Branch' : 'Folder'}</dt>
          <dd>
            <Visible text={agent.branch ?? agent.working_directory} />
          </dd>
        </div>
        <div>
          <dt>Queue</dt>
          <dd>{agent.queued_messages}</dd>
        </div>
        <div>
          <dt>Context</dt>
          <dd>
            <Gauge percent={agent.context_percent} />
          </dd>
        </div>
        <div>
          <dt>Cost</dt>
          <dd>
            {dollars(agent.cost_usd)}
            {agent.budget_usd !== null && ` of ${dollars(agent.budget_usd)}`}
          </dd>
        </div>
        {agent.permission_mode && (
          <div>
            <dt>Mode</dt>
            <dd>{agent.permission_mode}</dd>
          </div>
        )}
        {agent.memory_mb !== null && (
          <div>
            <dt>Memory</dt>
            <dd>{agent.memory_mb} MB</dd>
          </div>
        )}
        {(agent.task_id ?? agent.current_tool) && (
          <div>
            <dt>Doing</dt>
            <dd>
              <Doing agent={{ ...agent, last_reply: null }} />
            </dd>
          </div>
        )}
      </dl>
      {agent.notices.map((text) => (
        <p class="notice">
          <Visible text={text} />
        </p>
      ))}
      <Needs needs={needs.filter((need) => need.agent === agent && !(need.type === 'task' && tab === 'changes'))} />
      <Tabs label={name} tabs={tabs} current={agentLink(name, tab)} />
      {tab === 'terminal' ? (
        <LiveTerminal name={name} />
      ) : tab === 'changes' ? (
        <Changes agent={agent} />
      ) : (
        <Conversation agent={agent} />
      )}
    </div>
  );
}
