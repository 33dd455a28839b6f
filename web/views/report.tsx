import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../src/core/text.ts';
import { call } from '../lib/api.ts';
import { useLoaded } from '../lib/hooks.ts';
import type { Need } from '../lib/needs.ts';
import { boardLink } from '../lib/route.ts';
import type { SessionState } from '../lib/team.ts';
import { dollars, Pending, Said, SessionChoice, State, timeOf } from '../parts/basics.tsx';
import { TaskName, TaskState } from '../parts/tasks.tsx';
import { Visible } from '../parts/text.tsx';

const PERIODS = { 'All time': '', 'Last 12 hours': '12h', 'Last day': '1d', 'Last week': '7d' };
const SHOWN_COMPLETED = 30;

async function readReport(session_id: string, since: string | undefined) {
  let report = await call('get_report', { session_id, since });
  while (report.next_offset !== null) {
    const next = await call('get_report', { session_id, since, offset: report.next_offset });
    report = { ...next, completed: [...report.completed, ...next.completed] };
  }
  return report;
}

const Figure = ({ number, words, link }: { number: number | string; words: string; link: string }) => (
  <a class="card" href={link}>
    <strong>{number}</strong> {words}
  </a>
);

const Section = ({ title, children }: { title: string; children: ComponentChildren[] }) =>
  children.length === 0 ? null : (
    <section class="card">
      <h2 class="bar">{title}</h2>
      <ul class="list">{children}</ul>
    </section>
  );

interface RowProps {
  sessionId: string;
  task: { task_id: string; title: string };
  detail: ComponentChildren;
  children?: ComponentChildren;
}

const Row = ({ sessionId, task, detail, children }: RowProps) => (
  <li>
    <div class="grow">
      <TaskName sessionId={sessionId} id={task.task_id} title={task.title} />
      {detail && <small class="brief">{detail}</small>}
    </div>
    {children}
  </li>
);

export function Report({
  sessions,
  session,
  needs,
}: {
  sessions: SessionState[];
  session: SessionState;
  needs: Need[];
}) {
  const [since, setSince] = useState('');
  const [limit, setLimit] = useState(SHOWN_COMPLETED);
  const { session_id: id, task_counts: counts } = session;
  const { value: report, error } = useLoaded(
    () => readReport(id, since || undefined),
    [session.revision, session.cost_usd, since],
  );
  const left = (['NOT_STARTED', 'IN_PROGRESS', 'REVIEW', 'BLOCKED'] as const).reduce(
    (sum, status) => sum + (counts[status] ?? 0),
    0,
  );
  const waiting = needs.filter((need) => need.session === session).length;
  return (
    <div class="stack">
      <header class="title">
        <h1>Report</h1>
        <SessionChoice sessions={sessions} session={session} linkTo={(other) => `#/report/${other}`} />
        <select
          aria-label="Completed within"
          value={since}
          onChange={({ currentTarget }) => setSince(currentTarget.value)}
        >
          {Object.entries(PERIODS).map(([words, age]) => (
            <option value={age}>{words}</option>
          ))}
        </select>
      </header>
      {session.goal && (
        <p class="quiet">
          <Visible text={session.goal} />
        </p>
      )}
      {!report ? (
        <Pending error={error} />
      ) : (
        <>
          <div class="figures">
            <Figure number={report.completed.length} words="completed" link={boardLink(id)} />
            <Figure number={waiting} words={waiting === 1 ? 'needs you' : 'need you'} link="#/" />
            <Figure number={left} words="left" link={boardLink(id, 'graph')} />
            <Figure
              number={dollars(report.cost_usd)}
              words={report.budget_usd ? `of ${dollars(report.budget_usd)}` : 'in all'}
              link="#/timeline"
            />
          </div>
          {report.needs_you
            .filter(({ kind, what }) => kind === 'tasks' && !what.startsWith('BLOCKED'))
            .map(({ what }) => (
              <p class="notice">
                <Said text={what} />
              </p>
            ))}
          <Section title="Blocked">
            {report.blocked.map((task) => (
              <Row sessionId={id} task={task} detail={task.note && <Visible text={task.note} />} />
            ))}
          </Section>
          <Section title="Under way">
            {report.in_progress.map((task) => (
              <Row sessionId={id} task={task} detail={task.detail && <Said text={task.detail} />}>
                <small>
                  <Visible text={task.agent_name ?? ''} />
                </small>
                <TaskState status={task.status} />
              </Row>
            ))}
          </Section>
          <Section title="Completed">
            {report.completed
              .toReversed()
              .slice(0, limit)
              .map((task) => (
                <Row sessionId={id} task={task} detail={task.summary && <Visible text={task.summary} />}>
                  <small>
                    <Visible
                      text={[
                        task.agent_name,
                        task.changed_nothing ? 'no change' : task.commit?.slice(0, 8),
                        (task.rounds ?? 0) > 1 && counted(task.rounds ?? 0, 'round'),
                        dollars(task.cost_usd),
                        task.finished_at && timeOf(task.finished_at),
                      ]
                        .filter(Boolean)
                        .join(' · ')}
                    />
                  </small>
                </Row>
              ))}
          </Section>
          {report.completed.length > limit && (
            <button class="plain" onClick={() => setLimit(limit * 4)}>
              Show more
            </button>
          )}
          <Section title="Agents">
            {report.agents.map(({ agent_name: name, role, state, cost_usd: cost }) => (
              <li>
                <span class="grow">
                  <strong>{name}</strong> <small>{role}</small>
                </span>
                <State words={state} />
                <small>{dollars(cost)}</small>
              </li>
            ))}
          </Section>
          {report.warnings.some((text) => !text.startsWith('remaining')) && (
            <p class="quiet">
              Long lists are cut here. <a href={boardLink(id)}>The board</a> has every task.
            </p>
          )}
        </>
      )}
    </div>
  );
}
