import { isCleared } from '../../src/core/agent/status.ts';
import { call } from '../lib/api.ts';
import { useDraft } from '../lib/drafts.ts';
import { useAction } from '../lib/hooks.ts';
import type { AgentState } from '../lib/team.ts';
import { Problem } from '../parts/basics.tsx';

export function Composer({ agent }: { agent: AgentState }) {
  const { agent_name } = agent;
  const [text, setText] = useDraft(`message ${agent.agent_id}`, '');
  const action = useAction(agent_name);
  const canSend = text.trim() !== '' && !action.busy && !isCleared(agent.status);
  const send = (when: 'queue' | 'steer') =>
    canSend &&
    action.run(async () => {
      await call('send_message_to_agent', { agent_name, message: text, prepend_adder: false, when });
      setText(undefined);
    });
  return (
    <div class="composer">
      <textarea
        rows={2}
        aria-label={`Message to ${agent_name}`}
        placeholder={`Message ${agent_name}`}
        value={text}
        readOnly={action.busy}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === 'Enter' && (event.metaKey || event.ctrlKey) && send('queue')}
      />
      <div class="buttons end">
        <small class="grow">
          {isCleared(agent.status) ? 'Start a new conversation first.' : 'Ctrl+Enter or ⌘Enter sends'}
        </small>
        {agent.activity === 'working' && (
          <button disabled={!canSend} onClick={() => send('steer')}>
            Steer this turn
          </button>
        )}
        <button class="primary" disabled={!canSend} onClick={() => send('queue')}>
          Send
        </button>
      </div>
      <Problem text={action.error} />
    </div>
  );
}
