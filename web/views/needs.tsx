import type { ComponentChildren } from 'preact';
import { counted } from '../../src/core/text.ts';
import { call } from '../lib/api.ts';
import { dismissNeed, type Need } from '../lib/needs.ts';
import { agentLink, sessionLink, taskLink } from '../lib/route.ts';
import type { AgentState } from '../lib/team.ts';
import { dollars, Elapsed, Outside, Said } from '../parts/basics.tsx';
import { DialogButton, Dollars } from '../parts/dialog.tsx';
import { Visible } from '../parts/text.tsx';
import { Resume } from './agent-controls.tsx';
import { reviewLinkOf } from './queue.tsx';
import { headlineOf, RequestBody } from './request.tsx';
import { TaskAnswer } from './task-actions.tsx';

type Of<Type> = { need: Extract<Need, { type: Type }> };

interface CardProps {
  need: Need;
  subject: [name: string, link: string];
  headline: string;
  since?: string;
  hasFailed?: boolean;
  children: ComponentChildren;
}

const Card = ({ need, subject: [name, link], headline, since, hasFailed, children }: CardProps) => (
  <article class={hasFailed ? 'card need failed' : 'card need'}>
    <header>
      <h2>
        <a href={link}>{name}</a>{' '}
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

const subjectOf = ({ agent_name: name }: AgentState): CardProps['subject'] => [name, agentLink(name)];

function troubleOf(agent: AgentState): [headline: string, advice: string] {
  const queue = agent.queued_messages > 0 ? ` Its queue has ${counted(agent.queued_messages, 'message')}.` : '';
  if (agent.status === 'ERROR') return ['has failed', agent.error ?? 'It could not be kept running.'];
  if (agent.status === 'UNKNOWN')
    return ['is in an unknown state', agent.error ?? 'Its messages wait until it is back.'];
  if (agent.activity === 'paused')
    return ['is paused', 'Esc was pressed in its terminal. Its messages wait until you type there or resume it.'];
  if (agent.over_budget)
    return [
      'has used its budget',
      `It has cost about ${dollars(agent.cost_usd)} of ${dollars(agent.budget_usd ?? 0)}.${queue}`,
    ];
  if (agent.status === 'STOPPED') return ['is stopped', queue.trim()];
  if (agent.held_reason === 'login')
    return ['is not logged in', 'Run “claude auth login” in a terminal. It then goes on by itself.'];
  if (agent.held_reason === 'outage') return ['cannot reach the model', 'It goes on by itself when the model answers.'];
  if (agent.held_reason === 'usage_limit') {
    const when = agent.held_until ? `at ${new Date(agent.held_until).toLocaleString()}` : 'when the limit lifts';
    return ['has met a usage limit', `It goes on by itself ${when}.`];
  }
  if (agent.is_stalled) return ['cannot go on', agent.notices.join(' ')];
  return ['is waiting in its terminal', `Claude Code has a dialog open (${agent.open_dialog ?? 'unnamed'}).`];
}

function AgentNeed({ need }: Of<'agent'>) {
  const { agent } = need;
  const [headline, advice] = troubleOf(agent);
  return (
    <Card
      need={need}
      subject={subjectOf(agent)}
      headline={headline}
      since={agent.since}
      hasFailed={agent.status === 'ERROR'}
    >
      <p class="detail">
        <Said text={advice} />
      </p>
      <div class="buttons">
        {agent.activity !== 'needs_input' && agent.activity !== 'idle' && <Resume agent={agent} />}
        {agent.attach_command && (
          <a class="button" href={agentLink(agent.agent_name, 'terminal')}>
            See its terminal
          </a>
        )}
      </div>
    </Card>
  );
}

const FailureNeed = ({ need }: Of<'failure'>) => (
  <Card
    need={need}
    subject={subjectOf(need.agent)}
    headline="could not finish its turn"
    since={need.agent.since}
    hasFailed
  >
    <p class="detail">
      <Said text={need.error} />
    </p>
    <div class="buttons">
      <a class="button primary" href={agentLink(need.agent.agent_name)}>
        Open the conversation
      </a>
      <button onClick={() => dismissNeed(need)}>Dismiss</button>
    </div>
  </Card>
);

function BudgetNeed({ need }: Of<'budget'>) {
  const { session_id, session_name: name, cost_usd: cost, budget_usd: budget } = need.session;
  return (
    <Card need={need} subject={[name, sessionLink(session_id)]} headline="has used its budget">
      <p class="detail">
        It has cost about {dollars(cost)} of {dollars(budget ?? 0)}, so its agents wait.
      </p>
      <div class="buttons">
        <DialogButton
          label="Raise budget"
          kind="primary"
          title={`Raise the budget of ${name}`}
          confirm="Go on"
          submit={(fields) => call('update_session', { session_id, budget_usd: fields.number('budget') })}
        >
          <Dollars label="New total in dollars" above={cost} />
        </DialogButton>
      </div>
    </Card>
  );
}

function TaskNeed({ need }: Of<'task'>) {
  const { task, session } = need;
  const isBlocked = task.status === 'BLOCKED';
  const error = task.submission?.state === 'in_review' && task.submission.error;
  const detail = isBlocked ? task.note : error || task.summary;
  return (
    <Card
      need={need}
      subject={[task.task_id, taskLink(session.session_id, task.task_id)]}
      headline={isBlocked ? 'is blocked' : error ? 'could not be merged' : 'is ready for review'}
      hasFailed={Boolean(error)}
    >
      <p>
        <strong>
          <Visible text={task.title} />
        </strong>
        {detail && (
          <span class={isBlocked ? 'detail' : 'detail brief'}>
            {!isBlocked && error ? <Said text={detail} /> : <Visible text={detail} />}
          </span>
        )}
      </p>
      <TaskAnswer sessionId={session.session_id} task={task} />
    </Card>
  );
}

function LandingNeed({ need }: Of<'landing'>) {
  const { submission, session } = need;
  const { task_id: id, pull_request_url: url, state } = submission;
  const link = reviewLinkOf(session.session_id, submission);
  const headline = state === 'published' ? 'has a pull request that waits' : 'cannot land';
  return (
    <Card
      need={need}
      subject={[id ?? `${submission.agent_name}’s work`, link]}
      headline={headline}
      hasFailed={state !== 'published'}
    >
      <p>
        <strong>
          <Visible text={submission.title ?? ''} />
        </strong>
        <span class="detail">
          <Said text={submission.error ?? submission.delay ?? submission.waiting_for ?? ''} />
        </span>
      </p>
      <div class="buttons">
        <a class="button primary" href={link}>
          Review the changes
        </a>
        {url && <Outside url={url}>Open the pull request</Outside>}
      </div>
    </Card>
  );
}

function NeedCard({ need }: { need: Need }) {
  switch (need.type) {
    case 'request':
      return (
        <Card
          need={need}
          subject={subjectOf(need.agent)}
          headline={headlineOf(need.request)}
          since={need.request.opened_at}
        >
          <RequestBody request={need.request} agentName={need.agent.agent_name} />
        </Card>
      );
    case 'agent':
      return <AgentNeed need={need} />;
    case 'failure':
      return <FailureNeed need={need} />;
    case 'budget':
      return <BudgetNeed need={need} />;
    case 'task':
      return <TaskNeed need={need} />;
    case 'landing':
      return <LandingNeed need={need} />;
  }
}

export const Needs = ({ needs }: { needs: Need[] }) =>
  needs.length > 0 ? (
    <div class="stack">
      {needs.map((need) => (
        <NeedCard key={need.key} need={need} />
      ))}
    </div>
  ) : null;
