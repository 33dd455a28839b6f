import type { ComponentChildren } from 'preact';
import { call } from '../lib/api.ts';
import { useAction } from '../lib/hooks.ts';
import { agentLink, type AgentState, type Need } from '../lib/team.ts';
import { ActionButton, dollars, Elapsed, Problem } from '../parts/basics.tsx';
import { DialogButton, Field } from '../parts/dialog.tsx';
import { Visible } from '../parts/text.tsx';
import { Resume } from './agent-controls.tsx';
import { headlineOf, RequestBody } from './request.tsx';

interface CardProps {
  need: Need;
  subject: ComponentChildren;
  headline: string;
  since?: string;
  children: ComponentChildren;
}

const Card = ({ need, subject, headline, since, children }: CardProps) => (
  <article class={need.agent?.status === 'ERROR' ? 'card need failed' : 'card need'}>
    <header>
      <h2>
        {subject}{' '}
        <span>
          <Visible text={headline} />
        </span>
      </h2>
      <span class="quiet">
        {need.session.session_name}
        {since && (
          <>
            {' '}
            · <Elapsed since={since} />
          </>
        )}
      </span>
    </header>
    {children}
  </article>
);

function troubleOf(agent: AgentState): [headline: string, advice: string] {
  if (agent.status === 'ERROR') return ['has failed', agent.error ?? 'It could not be kept running.'];
  if (agent.status === 'UNKNOWN')
    return ['is in an unknown state', agent.error ?? 'Its messages wait until it is back.'];
  if (agent.activity === 'paused')
    return ['is paused', 'Esc was pressed in its tab. Its messages wait until you type there or resume it.'];
  if (agent.held_reason === 'budget')
    return [
      'has used its budget',
      `It has cost about ${dollars(agent.cost_usd)} of ${dollars(agent.budget_usd ?? 0)}.`,
    ];
  if (agent.held_reason === 'login')
    return ['is not logged in', 'Run “claude auth login” in a terminal. It then goes on by itself.'];
  if (agent.held_reason === 'outage') return ['cannot reach the model', 'It goes on by itself when the model answers.'];
  if (agent.held_reason === 'usage_limit') {
    const when = agent.held_until ? `at ${new Date(agent.held_until).toLocaleString()}` : 'when the limit lifts';
    return ['has met a usage limit', `It goes on by itself ${when}.`];
  }
  return [
    'is waiting in its tab',
    `Claude Code has a dialog open (${agent.open_dialog ?? 'unnamed'}), which only its tab can answer.`,
  ];
}

function RaiseBudget({ agent }: { agent: AgentState }) {
  return (
    <DialogButton
      label="Raise budget"
      kind="primary"
      title={`Raise ${agent.agent_name}’s budget`}
      confirm="Resume"
      submit={(fields) =>
        call('control_agent', {
          agent_name: agent.agent_name,
          action: 'resume',
          budget_usd: Number(fields.text('budget')),
        })
      }
    >
      <Field label="New total in dollars">
        <input name="budget" type="number" required min="0.01" step="0.01" />
      </Field>
    </DialogButton>
  );
}

function TaskNeed({ need }: { need: Extract<Need, { type: 'task' }> }) {
  const { task, agent, session } = need;
  const action = useAction();
  const isBlocked = task.status === 'BLOCKED';
  const detail = isBlocked ? task.note : task.summary;
  const setStatus = (status: 'NOT_STARTED' | 'COMPLETE') => () =>
    call('update_task', { session_id: session.session_id, task_id: task.task_id, status });
  return (
    <Card
      need={need}
      subject={<a href="#/tasks">{task.task_id}</a>}
      headline={isBlocked ? 'is blocked' : 'is ready for review'}
    >
      <p>
        <strong>
          <Visible text={task.title} />
        </strong>
        {detail && (
          <span class="detail">
            <Visible text={detail} />
          </span>
        )}
      </p>
      <div class="buttons">
        {isBlocked ? (
          <ActionButton action={action} kind="primary" work={setStatus('NOT_STARTED')}>
            Try again
          </ActionButton>
        ) : agent?.branch ? (
          <a class="button primary" href={agentLink(agent.agent_name, 'changes')}>
            Review {agent.agent_name}’s changes
          </a>
        ) : (
          <ActionButton action={action} work={setStatus('COMPLETE')}>
            Mark complete
          </ActionButton>
        )}
      </div>
      <Problem text={action.error} />
    </Card>
  );
}

function NeedCard({ need }: { need: Need }) {
  if (need.type === 'task') return <TaskNeed need={need} />;
  const { agent } = need;
  const subject = <a href={agentLink(agent.agent_name)}>{agent.agent_name}</a>;
  if (need.type === 'request') {
    return (
      <Card need={need} subject={subject} headline={headlineOf(need.request)} since={need.request.opened_at}>
        <RequestBody request={need.request} agentName={agent.agent_name} />
      </Card>
    );
  }
  const [headline, advice] = troubleOf(agent);
  return (
    <Card need={need} subject={subject} headline={headline} since={agent.since}>
      <p class="detail">
        <Visible text={advice} />
      </p>
      <div class="buttons">
        {agent.held_reason === 'budget' ? (
          <RaiseBudget agent={agent} />
        ) : (
          agent.activity !== 'needs_input' && <Resume agent={agent} />
        )}
        <a class="button" href={agentLink(agent.agent_name, 'terminal')}>
          See its terminal
        </a>
      </div>
    </Card>
  );
}

export const Needs = ({ needs }: { needs: Need[] }) =>
  needs.length > 0 ? (
    <div class="stack">
      {needs.map((need) => (
        <NeedCard key={need.key} need={need} />
      ))}
    </div>
  ) : null;
