import { counted } from '../core/text.ts';
import type { ResultOf } from '../operations/catalog.ts';
import { inCommandWords } from './command-words.ts';
import { hint, lines, requestText, warnings } from './render-parts.ts';
import { colour, indent, safe, safeLine, table } from './style.ts';

const dollars = (usd: number): string => `$${usd.toFixed(2)}`;

const section = (title: string, items: string[]): string | false =>
  items.length > 0 && `\n${colour.bold(title)}\n${indent(items.join('\n'))}`;

const entry = (
  { task_id: id, title }: { task_id: string; title: string },
  facts: (string | null | false)[],
  detail: string | null,
) =>
  lines(
    `${id} ${safeLine(title, 100)} ${hint(safe(facts.filter(Boolean).join(', ')))}`,
    detail && indent(safe(detail), 4),
  );

export function reportText(report: ResultOf<'get_report'>): string {
  const { budget_usd: budget, agents, other_sessions: others } = report;
  const cost = `${dollars(report.cost_usd)}${budget === null ? '' : ` of ${dollars(budget)}`}`;
  return lines(
    `${colour.bold(safe(report.session_name))}: ${counted(report.completed.length, 'task')} completed, and ${cost} spent in all`,
    report.goal && hint(safeLine(report.goal, 200)),
    section(
      'Needs you',
      report.needs_you.map(({ what, request }) => (request ? requestText(request) : safe(inCommandWords(what)))),
    ) || 'Nothing needs you.',
    section(
      'Blocked',
      report.blocked.map((task) => entry(task, [task.agent_name, dollars(task.cost_usd)], task.note)),
    ),
    section(
      'Completed',
      report.completed.map((task) =>
        entry(
          task,
          [
            task.agent_name,
            task.changed_nothing ? 'changed nothing' : (task.commit?.slice(0, 8) ?? null),
            dollars(task.cost_usd),
            (task.rounds ?? 1) > 1 && `${task.rounds} rounds`,
          ],
          task.summary,
        ),
      ),
    ),
    section(
      'Under way',
      report.in_progress.map((task) =>
        entry(
          task,
          [task.agent_name, task.submission_state?.replace('_', ' ') ?? null, task.pull_request_url],
          task.detail,
        ),
      ),
    ),
    section(
      'Left',
      report.remaining.map(({ waiting_for: waits, stuck_on: stuck, ...task }) =>
        entry(
          task,
          [stuck.length > 0 ? `stuck on ${stuck.join(' ')}` : waits.length > 0 && `after ${waits.join(' ')}`],
          null,
        ),
      ),
    ),
    agents.length > 0 &&
      `\n${table(
        ['AGENT', 'ROLE', 'STATE', 'COST'],
        agents.map((agent) => [agent.agent_name, agent.role ?? '-', agent.state, dollars(agent.cost_usd)]),
      )}`,
    ...warnings(report.warnings),
    others.length > 0 && hint(`Other sessions: ${safe(others.join(', '))}`),
  );
}
