import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { call } from '../lib/api.ts';
import { useConversation, type Entry, type Mark, type Message } from '../lib/conversation.ts';
import { useAction } from '../lib/hooks.ts';
import type { AgentState } from '../lib/team.ts';
import { ActionButton, dollars, Empty, Pending, Problem, Said, timeOf } from '../parts/basics.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Visible, withPlainEmoji } from '../parts/text.tsx';
import { Composer } from './composer.tsx';

const FOLDED_CHARACTERS = 1200;
const SENDERS = {
  caller: 'You or Claude',
  person: 'You, in its terminal',
  teammate: 'A teammate',
  task: 'The task board',
  background: 'A background task',
};
const URGENCIES = { queue: null, steer: 'steering the turn', interrupt: 'interrupting the turn' };
const HOLDS = {
  outage: 'Held: the model could not be reached',
  usage_limit: 'Held: a usage limit was met',
  login: 'Held: Claude Code is not logged in',
};

function wordsOf(mark: Mark): string {
  switch (mark.type) {
    case 'cleared':
      return 'The conversation was cleared';
    case 'new_conversation':
      return `A new conversation began${mark.wasToldOfLast ? ', with a hand-over from the last' : ''}`;
    case 'paused':
      return 'Paused: Esc was pressed in its terminal';
    case 'crashed':
      return 'Claude Code ended by itself';
    case 'stopped':
      return 'Stopped';
    case 'held':
      return HOLDS[mark.reason];
    case 'over_budget':
      return `Held: ${mark.budgetUsd === null ? 'the session’s budget' : `its budget of ${dollars(mark.budgetUsd)}`} was used up`;
    case 'failed':
      return `Failed: ${mark.error}`;
  }
}

function Sent({ message }: { message: Message }) {
  const { agent_name, message_id, text, state } = message;
  const [isWhole, setWhole] = useState(text.length <= FOLDED_CHARACTERS);
  const action = useAction(agent_name);
  const remarks = [
    SENDERS[message.source],
    URGENCIES[message.when],
    state === 'queued' ? 'queued' : timeOf(message.delivered_at ?? message.queued_at),
  ];
  return (
    <div class={state === 'queued' ? 'sent queued' : 'sent'}>
      <small>{remarks.filter(Boolean).join(' · ')}</small>
      <Visible text={withPlainEmoji(isWhole ? text : `${text.slice(0, FOLDED_CHARACTERS / 2)}…`)} />
      <div class="buttons end">
        {!isWhole && (
          <button class="plain" onClick={() => setWhole(true)}>
            Show all
          </button>
        )}
        {state === 'queued' && (
          <ActionButton
            action={action}
            kind="plain"
            work={() => call('control_agent', { agent_name, action: 'cancel_queued', message_id })}
          >
            Cancel message
          </ActionButton>
        )}
        <Problem text={action.error} />
      </div>
    </div>
  );
}

const Outcome = ({ message: { response, state, error } }: { message: Message }) => (
  <>
    {response && <Markdown text={response} />}
    {state === 'failed' ? (
      <p class="problem">
        The turn failed. <Said text={error ?? ''} />
      </p>
    ) : (
      state !== 'answered' && (
        <p class="quiet">
          {state === 'cancelled' ? 'Not delivered.' : 'Interrupted.'} <Said text={error ?? ''} />
        </p>
      )
    )}
  </>
);

const Item = ({ entry }: { entry: Entry }) => (
  <div class="entry" data-key={entry.key}>
    {entry.type === 'mark' ? (
      <p class="mark">
        <span>
          <Said text={wordsOf(entry.mark)} /> · {timeOf(entry.time)}
        </span>
      </p>
    ) : entry.type === 'sent' ? (
      <Sent message={entry.message} />
    ) : (
      <Outcome message={entry.message} />
    )}
  </div>
);

/** Keeps the reader at the end if they were there, or else at the entry that they were reading. */
function useHeldPlace(entries: unknown) {
  const log = useRef<HTMLDivElement>(null);
  const held = useRef<{ entry: HTMLElement; above: number } | null>(null);
  const notePlace = () => {
    const box = log.current;
    if (!box) return;
    const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
    const entry = [...box.querySelectorAll<HTMLElement>('.entry')].find(
      (each) => each.offsetTop + each.offsetHeight > box.scrollTop,
    );
    held.current = entry && !isAtEnd ? { entry, above: entry.offsetTop - box.scrollTop } : null;
  };
  useLayoutEffect(() => {
    const { entry, above = 0 } = held.current ?? {};
    log.current?.scrollTo(0, entry ? entry.offsetTop - above : log.current.scrollHeight);
  }, [entries]);
  return { ref: log, onScroll: notePlace };
}

export function Conversation({ agent }: { agent: AgentState }) {
  const { value, error, readOlder } = useConversation(agent);
  const place = useHeldPlace(value);
  const items = useMemo(() => value?.entries.map((entry) => <Item key={entry.key} entry={entry} />), [value]);
  return (
    <div class="card">
      <div class="conversation" role="log" aria-label="Messages" tabIndex={0} {...place}>
        {!value && <Pending error={error} />}
        {items?.length === 0 && <Empty title="No messages yet">Tell {agent.agent_name} what to do.</Empty>}
        {value?.hasOlder && (
          <button class="plain" onClick={readOlder}>
            Show older messages
          </button>
        )}
        {items}
      </div>
      <Composer agent={agent} />
    </div>
  );
}
