import type { ComponentChildren } from 'preact';
import { toneOf } from '../../src/core/agent/status.ts';
import { briefDuration } from '../../src/core/text.ts';
import { useTicks, type Action } from '../lib/hooks.ts';
import { shell } from '../lib/shell.ts';
import type { SessionState } from '../lib/team.ts';
import { inPageWords } from '../lib/words.ts';
import { Visible } from './text.tsx';

export const dollars = (amount: number): string => `$${amount.toFixed(2)}`;

export const timeOf = (iso: string): string => {
  const time = new Date(iso);
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString([], { timeStyle: 'short', ...(!isToday && { dateStyle: 'medium' }) });
};

/** What Muster says, which may quote what others did. */
export const Said = ({ text }: { text: string }) => <Visible text={inPageWords(text)} />;

export const State = ({ words, tone = toneOf(words) }: { words: string; tone?: string }) => (
  <span class={`state ${tone}`}>{words.charAt(0).toUpperCase() + words.slice(1)}</span>
);

export function Elapsed({ since }: { since: string }) {
  useTicks(1000);
  return (
    <time class="quiet" dateTime={since} title={new Date(since).toLocaleString()}>
      {briefDuration(Date.now() - Date.parse(since))}
    </time>
  );
}

export function Gauge({ percent }: { percent: number | null }) {
  if (percent === null) return <span class="quiet">–</span>;
  return (
    <span class={percent >= 80 ? 'gauge high' : 'gauge'}>
      <span aria-hidden="true">
        <i style={{ width: `${percent}%` }} />
      </span>
      {Math.round(percent)}%
    </span>
  );
}

export const Problem = ({ text }: { text: string | null | undefined }) =>
  text ? (
    <p class="problem" role="alert">
      <Visible text={text} />
    </p>
  ) : null;

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="empty">
    <strong>{title}</strong>
    {children}
  </div>
);

export const Pending = ({ error }: { error: string | undefined }) =>
  error ? <Problem text={error} /> : <p class="quiet loading">Loading…</p>;

interface ActionButtonProps {
  action: Action;
  work: () => Promise<unknown>;
  kind?: 'primary' | 'danger' | 'plain' | undefined;
  children: ComponentChildren;
}

/** The second half of a double click is ignored: by then another request's button may be under the pointer. */
export const ActionButton = ({ action, work, kind, children }: ActionButtonProps) => (
  <button
    type="button"
    class={`acts ${kind ?? ''}`}
    disabled={action.busy}
    onClick={({ detail }) => detail < 2 && action.run(work)}
  >
    {children}
  </button>
);

export function Tabs({ label, current, tabs }: { label: string; current: string; tabs: Record<string, string> }) {
  return (
    <nav class="tabs" aria-label={label}>
      {Object.entries(tabs).map(([title, href]) => (
        <a href={href} aria-current={href === current ? 'page' : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

export const Fact = ({ name, children }: { name: string; children: ComponentChildren }) =>
  children === null || children === undefined || children === false || children === '' ? null : (
    <div>
      <dt>{name}</dt>
      <dd>{typeof children === 'string' ? <Visible text={children} /> : children}</dd>
    </div>
  );

/** A link to a forge. Its address came from another machine, so only http and https count. */
export const Outside = ({ url, children }: { url: string; children: ComponentChildren }) =>
  /^https?:\/\//i.test(url) ? (
    <a href={url} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : null;

interface SessionChoiceProps {
  sessions: SessionState[];
  session: SessionState;
  linkTo: (sessionId: string) => string;
}

export const SessionChoice = ({ sessions, session, linkTo }: SessionChoiceProps) =>
  sessions.length === 1 ? (
    <span class="quiet grow">{session.session_name}</span>
  ) : (
    <span class="grow">
      <select
        aria-label="Session"
        value={session.session_id}
        onChange={({ currentTarget }) => shell.go(linkTo(currentTarget.value))}
      >
        {sessions.map(({ session_id: id, session_name: name }) => (
          <option value={id}>{name}</option>
        ))}
      </select>
    </span>
  );
