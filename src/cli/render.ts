import { shellWord } from '../core/shell-words.ts';
import { counted } from '../core/text.ts';
import type { OperationName, PageOperationName, ResultOf } from '../operations/catalog.ts';
import type { AgentView, RequestView } from '../operations/views.ts';
import { inCommandWords } from './command-words.ts';
import { agentNotes, agentTable, hint, lines, messageText, requestText, stateOf, warnings } from './render-parts.ts';
import { reportText } from './render-report.ts';
import { countsText, WORK_RENDERERS } from './render-work.ts';
import { colour, indent, safe, safeLine, table, tick } from './style.ts';

const agentNews = (agent: AgentView, news = '') =>
  lines(tick(`${colour.bold(agent.agent_name)}: ${stateOf(agent)}${news}`), ...agentNotes(agent));

const placeOf = ({ host, root_path: path }: { host: string | null; root_path: string }) =>
  safe(host ? `${host}:${path}` : path);

const keptLines = (branches: string[], notes: string[]) =>
  [...branches.map((branch) => `Unmerged work is kept on branch ${branch}.`), ...notes].map(safe);

function workHint({ agent_name: name, session_id: session, status, take_tasks: takesTasks, task_id: task }: AgentView) {
  if (status !== 'ACTIVE') return false;
  if (!takesTasks) return hint(`Next: muster send ${name} "…" --wait`);
  return hint(task ? `Next: muster wait ${name}` : `Next: muster tasks add ${session} --tasks "…"`);
}

type WithoutCommand = PageOperationName | 'locate_terminal' | 'show_team';

export const RENDERERS: { [Name in Exclude<OperationName, WithoutCommand>]: (result: ResultOf<Name>) => string } = {
  ...WORK_RENDERERS,

  create_session: (session) =>
    lines(
      tick(
        `Session ${colour.bold(session.session_name)} is in ${placeOf(session)}, at security level ${session.security_level}`,
      ),
      session.agents.length > 0 && indent(agentTable(session.agents)),
      ...session.agents.flatMap(agentNotes),
      hint(
        `Next: muster ${session.agents.length > 0 ? `tasks add ${shellWord(session.session_name)} --tasks "…"` : `create ${shellWord(session.session_name)}`}`,
      ),
    ),

  update_session: ({ session_name: name }) => tick(`Changed session ${colour.bold(name)}`),

  get_report: reportText,

  save_team: ({ name, agents }) =>
    lines(
      tick(
        `Saved team ${colour.bold(name)}: ${
          Object.entries(agents)
            .map(([role, count]) => `${count} ${role}`)
            .join(', ') || 'no agents'
        }`,
      ),
      hint(`To start it: muster session create <folder> --team ${name}`),
    ),

  get_session_status({ sessions }) {
    if (sessions.length === 0) return lines('There are no sessions.', hint('Next: muster session create <folder>'));
    const sections = sessions.map(
      ({
        session_name: name,
        host,
        root_path,
        security_level: level,
        agents,
        task_counts: counts,
        blocked_tasks: blocked,
      }) =>
        lines(
          `${colour.bold(name)} ${hint(`${placeOf({ host, root_path })}, ${level}`)}`,
          indent(agents.length > 0 ? agentTable(agents) : hint(`No agents. Next: muster create ${shellWord(name)}`)),
          Object.keys(counts).length > 0 && indent(`Tasks: ${countsText(counts)}`),
          ...warnings(blocked.map((task) => `${task.task_id} is blocked. ${task.note ?? ''}`)),
          ...agents.flatMap(agentNotes),
        ),
    );
    return sections.join('\n\n');
  },

  delete_session: ({ deleted_agents: agents, kept }) =>
    lines(
      tick(
        `Deleted the session and its ${counted(agents.length, 'agent')}. ${safe(kept.root_path ?? 'Its folder')} is as they left it.`,
      ),
      ...keptLines(kept.branches, kept.notes),
    ),

  create_agent: (agent) =>
    lines(
      ...(agent.agents ?? [agent]).map((each) =>
        agentNews(
          each,
          `, in ${safe(each.working_directory)}${each.branch ? safe(`, on ${each.branch} from ${each.base}`) : ''}`,
        ),
      ),
      workHint(agent),
    ),

  delete_agent: ({ agent_name: name, kept_branch: branch, kept }) =>
    lines(tick(`Deleted ${name}`), ...keptLines(branch ? [branch] : [], kept)),

  broadcast_message: ({ messages, warnings: texts }) =>
    lines(
      tick(`Queued for ${messages.map(({ agent_name: name }) => name).join(', ')}`),
      ...warnings(texts),
      hint('For the replies: muster wait'),
    ),

  send_message_to_agent(message) {
    const { message_id: id, agent_name: name, state } = message;
    const notes = [...warnings(message.warnings), ...message.requests.map(requestText)];
    if (state === 'answered' && message.next_offset === null) return lines(...notes, safe(message.response ?? ''));
    if (state !== 'queued' && state !== 'delivered') return lines(messageText(message), ...notes);
    const news =
      state === 'queued'
        ? `Queued for ${name}`
        : `Delivered to ${name}${message.timed_out ? ', which is still working' : ''}`;
    return lines(tick(news), ...notes, hint(`For the reply: muster wait --message-ids ${id}`));
  },

  wait_for_agents: ({ timed_out: timedOut, messages, agents }) =>
    lines(
      ...messages.map((message) => `${messageText(message)}\n`),
      agents.length > 0 ? agentTable(agents) : messages.length === 0 && 'There are no agents to wait for.',
      ...agents.flatMap(agentNotes),
      timedOut && hint('Time ran out, and the work goes on. To wait longer, pass --timeout.'),
    ),

  read_agent(result) {
    if ('screen' in result) return safe(result.screen);
    if ('request' in result) {
      const whole = 'request_json' in result ? (JSON.parse(result.request_json ?? '{}') as Partial<RequestView>) : {};
      return requestText({ ...result.request, ...whole, next_offset: null } as RequestView);
    }
    if ('messages' in result) {
      const older =
        result.next_offset !== null &&
        hint(`Older ones: muster read ${result.agent_name} --offset ${result.next_offset}\n`);
      return lines(
        older,
        result.messages.toReversed().map(messageText).join('\n\n') || `${result.agent_name} has had no messages.`,
      );
    }
    return result.state === 'answered' ? safe(result.response ?? '') : messageText(result);
  },

  respond_to_request: ({ agent_name: name, kind, remembered, suggestion }) =>
    lines(
      tick(`Answered ${name}'s ${kind} request`),
      remembered.length > 0 && `Allowed from now on: ${safe(remembered.join('; '))}`,
      suggestion && safe(inCommandWords(suggestion)),
      hint(`Next: muster wait ${name}`),
    ),

  clear_agent_conversation: (agent) =>
    lines(
      agentNews(agent, agent.preserved_state ? ', with its state saved' : ''),
      agent.cancelled_messages > 0 && `Cancelled ${counted(agent.cancelled_messages, 'queued message')}.`,
      hint(`Next: muster new-conversation ${agent.agent_name}`),
    ),

  start_new_agent_conversation: (agent) =>
    lines(
      agentNews(agent, `, in a new conversation ${agent.context_restored ? 'with' : 'without'} its earlier context`),
      workHint(agent),
    ),

  control_agent: (agent) =>
    agentNews(
      agent,
      'cancelled_messages' in agent ? `, with ${counted(agent.cancelled_messages, 'queued message')} cancelled` : '',
    ),

  read_audit({ entries }) {
    const rows = entries.map(({ time, operation, resource_id: resource, success, metadata }) => [
      time.slice(0, 19).replace('T', ' '),
      operation,
      safeLine(String((metadata.agent_name ?? metadata.session_name ?? resource ?? '') as string), 30),
      success ? colour.green('ok') : colour.red('failed'),
      safeLine(
        [metadata.error, metadata.cause, metadata.action, metadata.decision].find((text) => typeof text === 'string') ??
          '',
        200,
      ),
    ]);
    return rows.length > 0
      ? table(['TIME (UTC)', 'OPERATION', 'ON', 'RESULT', 'DETAIL'], rows)
      : 'The audit log is empty.';
  },

  verify_audit: ({ entries }) => tick(`The hash chain is whole (${entries} checked)`),
};
