import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { toneOf } from '../../src/core/agent/status.ts';
import { briefDuration } from '../../src/core/text.ts';
import type { Action } from '../lib/hooks.ts';
import { Visible } from './text.tsx';

export const dollars = (amount: number): string => `$${amount.toFixed(2)}`;

export const State = ({ words, tone = toneOf(words) }: { words: string; tone?: string }) => (
  <span class={`state ${tone}`}>{words.charAt(0).toUpperCase() + words.slice(1)}</span>
);

export function Elapsed({ since }: { since: string }) {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => redraw(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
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
  kind?: 'primary' | 'danger';
  children: ComponentChildren;
}

/** The second half of a double click is ignored: by then another request's button may be under the pointer. */
export const ActionButton = ({ action, work, kind, children }: ActionButtonProps) => (
  <button type="button" class={kind} disabled={action.busy} onClick={({ detail }) => detail < 2 && action.run(work)}>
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
