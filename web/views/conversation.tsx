import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isCleared } from '../../src/core/agent/status.ts';
import type { MessageView } from '../../src/operations/views.ts';
import { call } from '../lib/api.ts';
import { useAction, useLoaded } from '../lib/hooks.ts';
import type { AgentState } from '../lib/team.ts';
import { ActionButton, Empty, Pending, Problem } from '../parts/basics.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Visible, withPlainEmoji } from '../parts/text.tsx';

const PAGE = 20;
const MOST_SHOWN = 1000;
const SENDERS = {
  caller: 'You',
  person: 'You, in its tab',
  teammate: 'A teammate',
  task: 'The task board',
  background: 'A background task',
};
const PROGRESS = {
  queued: 'Queued',
  delivered: 'No reply yet',
  answered: null,
  interrupted: 'Interrupted',
  failed: null,
  cancelled: 'Cancelled',
};

function Exchange({ message }: { message: MessageView }) {
  const { agent_name, message_id } = message;
  const [whole, setWhole] = useState<string | null>(null);
  const action = useAction();
  const readRest = async () => {
    let text = message.response ?? '';
    for (let offset = message.next_offset; offset !== null;) {
      const page = (await call('read_agent', { agent_name, message_id, offset })) as MessageView;
      text += page.response ?? '';
      offset = page.next_offset;
    }
    setWhole(text);
  };
  return (
    <article class="exchange">
      <div class="sent">
        <small>
          {SENDERS[message.source]} ·{' '}
          {new Date(message.queued_at).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })}
        </small>
        <Visible text={withPlainEmoji(message.text)} />
      </div>
      {message.response && <Markdown text={whole ?? message.response} />}
      {message.next_offset !== null && whole === null && (
        <ActionButton action={action} work={readRest}>
          Show the whole reply
        </ActionButton>
      )}
      {PROGRESS[message.state] && <p class="quiet">{PROGRESS[message.state]}</p>}
      {message.error && (
        <p class="problem">
          <Visible text={message.error} />
        </p>
      )}
      <Problem text={action.error} />
    </article>
  );
}

function Composer({ agent }: { agent: AgentState }) {
  const { agent_name } = agent;
  const draftKey = `draft ${agent.agent_id}`;
  const [text, setText] = useState(sessionStorage.getItem(draftKey) ?? '');
  const action = useAction();
  const canSend = text.trim() !== '' && !action.busy && !isCleared(agent.status);
  const edit = (draft: string) => {
    setText(draft);
    sessionStorage.setItem(draftKey, draft);
  };
  const send = (when: 'queue' | 'steer') =>
    canSend &&
    action.run(async () => {
      await call('send_message_to_agent', { agent_name, message: text, prepend_adder: false, when });
      edit('');
    });
  return (
    <div class="composer">
      <textarea
        rows={2}
        aria-label={`Message to ${agent_name}`}
        placeholder={`Message ${agent_name}`}
        value={text}
        readOnly={action.busy}
        onInput={(event) => edit(event.currentTarget.value)}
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

export function Conversation({ agent }: { agent: AgentState }) {
  const [limit, setLimit] = useState(PAGE);
  const { value, error } = useLoaded(
    () => call('read_conversation', { agent_name: agent.agent_name, limit }),
    [agent.revision, limit],
  );
  const log = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) log.current?.scrollTo(0, log.current.scrollHeight);
  }, [value]);
  return (
    <div class="card">
      <div
        class="conversation"
        ref={log}
        role="log"
        aria-label="Messages"
        tabIndex={0}
        onScroll={({ currentTarget: box }) =>
          (isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 40)
        }
      >
        {!value && <Pending error={error} />}
        {value?.messages.length === 0 && <Empty title="No messages yet">Tell {agent.agent_name} what to do.</Empty>}
        {value?.has_older && limit < MOST_SHOWN && (
          <button class="plain" onClick={() => setLimit(limit + PAGE)}>
            Show older messages
          </button>
        )}
        {value?.messages.map((message) => (
          <Exchange key={message.message_id} message={message} />
        ))}
      </div>
      <Composer agent={agent} />
    </div>
  );
}
