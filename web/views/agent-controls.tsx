import { isCleared } from '../../src/core/agent/status.ts';
import { call } from '../lib/api.ts';
import { useAction } from '../lib/hooks.ts';
import type { AgentState } from '../lib/team.ts';
import { ActionButton, Problem } from '../parts/basics.tsx';
import { Check, DialogButton, type Fields } from '../parts/dialog.tsx';

const control = ({ agent_name }: AgentState, action: 'interrupt' | 'stop' | 'resume') =>
  call('control_agent', { agent_name, action });

export function Resume({ agent }: { agent: AgentState }) {
  const action = useAction();
  const resume = () => control(agent, 'resume');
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

export function AgentControls({ agent }: { agent: AgentState }) {
  const { agent_name, status, activity } = agent;
  const action = useAction();
  const restart = () => control(agent, 'stop').then(() => control(agent, 'resume'));
  const remove = async (fields: Fields) => {
    await call('delete_agent', { agent_name, force: fields.isChecked('force') });
    location.hash = '#/';
  };
  return (
    <div class="buttons">
      {(activity === 'working' || activity === 'needs_input') && (
        <ActionButton action={action} work={() => control(agent, 'interrupt')}>
          Interrupt
        </ActionButton>
      )}
      {status === 'STOPPED' && <Resume agent={agent} />}
      {status === 'CONVERSATION_CLEARED' && (
        <ActionButton action={action} kind="primary" work={() => call('start_new_agent_conversation', { agent_name })}>
          Start a new conversation
        </ActionButton>
      )}
      <DialogButton
        hidden={status !== 'ACTIVE' && status !== 'UNKNOWN'}
        label="Restart"
        title={`Restart ${agent_name}?`}
        confirm="Restart agent"
        submit={restart}
      >
        <p>Its process ends, with any turn in progress, and starts again in the same conversation.</p>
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
