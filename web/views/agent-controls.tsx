import { isCleared } from '../../src/core/agent/status.ts';
import { call } from '../lib/api.ts';
import { useAction } from '../lib/hooks.ts';
import { notify } from '../lib/notices.ts';
import { shell } from '../lib/shell.ts';
import type { AgentState } from '../lib/team.ts';
import { ActionButton, dollars, Problem } from '../parts/basics.tsx';
import { Check, DialogButton, Dollars, type Fields } from '../parts/dialog.tsx';

const control = ({ agent_name }: AgentState, action: 'interrupt' | 'stop' | 'resume', budget_usd?: number) =>
  call('control_agent', { agent_name, action, budget_usd });

const NewBudget = ({ agent }: { agent: AgentState }) => (
  <Dollars label="New total in dollars" hint={`it has cost ${dollars(agent.cost_usd)}`} above={agent.cost_usd} />
);

export function Resume({ agent }: { agent: AgentState }) {
  const action = useAction(agent.agent_name);
  const resume = () => control(agent, 'resume');
  if (agent.over_budget === 'session') return null;
  if (agent.over_budget === 'own') {
    return (
      <DialogButton
        label="Raise budget"
        kind="primary"
        title={`Raise ${agent.agent_name}’s budget`}
        confirm="Resume"
        submit={(fields) => control(agent, 'resume', fields.number('budget'))}
      >
        <NewBudget agent={agent} />
      </DialogButton>
    );
  }
  if (agent.activity === 'paused') {
    return (
      <DialogButton
        label="Resume"
        kind="primary"
        title={`Resume ${agent.agent_name}?`}
        confirm="Resume"
        submit={resume}
      >
        <p>It restarts in the same conversation. Anything typed in its tab and not sent is lost.</p>
      </DialogButton>
    );
  }
  return (
    <>
      <ActionButton action={action} kind="primary" work={resume}>
        Resume
      </ActionButton>
      <Problem text={action.error} />
    </>
  );
}

/** What a deletion has kept. It stays on the page until it is closed. */
export function notifyOfDeletion(name: string, branches: string[], notes: string[]): void {
  const kept = branches.length > 0 ? `Unmerged work is kept on ${branches.join(', ')}.` : '';
  notify([`${name} is deleted.`, kept, ...notes].filter(Boolean).join(' '));
}

function Duties({ agent }: { agent: AgentState }) {
  const { agent_name, activity } = agent;
  const submit = (fields: Fields) => {
    const ticked = (name: string) => (fields.isEdited(name) ? fields.isChecked(name) : undefined);
    const change = {
      take_tasks: ticked('tasks'),
      take_reviews: ticked('reviews'),
      headless: ticked('headless'),
      budget_usd: fields.number('budget'),
    };
    return call('control_agent', { agent_name, action: 'resume', ...change });
  };
  return (
    <DialogButton
      hidden={activity !== 'idle' && activity !== 'working'}
      label="Edit"
      title={`Edit ${agent_name}`}
      confirm="Save"
      submit={submit}
    >
      <Check name="tasks" isOn={agent.take_tasks}>
        It takes tasks from the board
      </Check>
      {agent.branch && (
        <Check name="reviews" isOn={agent.take_reviews}>
          It reviews other agents’ work
        </Check>
      )}
      <Check name="headless" isOn={agent.headless}>
        No tab (headless), which Anthropic may bill apart from a subscription
      </Check>
      <Dollars
        label="Budget in dollars"
        amount={agent.budget_usd}
        above={agent.budget_usd === null ? undefined : agent.cost_usd}
      />
    </DialogButton>
  );
}

export function AgentControls({ agent }: { agent: AgentState }) {
  const { agent_name, status, activity } = agent;
  const action = useAction(agent_name);
  const isRunning = status === 'ACTIVE' || status === 'UNKNOWN';
  const restart = (fields: Fields) =>
    control(agent, 'stop').then(() => control(agent, 'resume', fields.number('budget')));
  const remove = async (fields: Fields) => {
    const { kept_branch: branch, kept } = await call('delete_agent', { agent_name, force: fields.isChecked('force') });
    notifyOfDeletion(agent_name, branch ? [branch] : [], kept);
    shell.go('#/');
  };
  return (
    <div class="buttons">
      {(activity === 'working' || activity === 'needs_input') && (
        <ActionButton action={action} work={() => control(agent, 'interrupt')}>
          Interrupt
        </ActionButton>
      )}
      {status === 'STOPPED' && !agent.over_budget && agent.queued_messages === 0 && <Resume agent={agent} />}
      {status === 'CONVERSATION_CLEARED' && (
        <ActionButton action={action} kind="primary" work={() => call('start_new_agent_conversation', { agent_name })}>
          Start a new conversation
        </ActionButton>
      )}
      <Duties agent={agent} />
      <DialogButton
        hidden={!isRunning}
        label="Stop"
        title={`Stop ${agent_name}?`}
        confirm="Stop agent"
        submit={() => control(agent, 'stop')}
      >
        <p>Its process ends, with any turn in progress. It keeps its conversation and its queue.</p>
      </DialogButton>
      <DialogButton
        hidden={!isRunning || agent.over_budget === 'session'}
        label="Restart"
        title={`Restart ${agent_name}?`}
        confirm="Restart agent"
        submit={restart}
      >
        <p>Its process ends, with any turn in progress, and starts again in the same conversation.</p>
        {agent.over_budget && <NewBudget agent={agent} />}
      </DialogButton>
      <DialogButton
        hidden={isCleared(status)}
        label="Clear"
        title={`Clear ${agent_name}’s conversation?`}
        confirm="Clear conversation"
        destructive
        submit={(fields) =>
          call('clear_agent_conversation', { agent_name, preserve_state: !fields.isChecked('forget') })
        }
      >
        <p>Its turn is interrupted and its queue cancelled. It keeps its name, role and files.</p>
        <Check name="forget">Hand nothing over to its next conversation</Check>
      </DialogButton>
      <DialogButton label="Delete" title={`Delete ${agent_name}?`} confirm="Delete agent" destructive submit={remove}>
        <p>Its processes end, its queue is cancelled and its worktree is removed. This cannot be undone.</p>
        <Check name="force">Even if it is working. Unmerged work is kept on its branch</Check>
      </DialogButton>
      <Problem text={action.error} />
    </div>
  );
}
