import { stateWords, toneOf } from '../core/agent/status.ts';
import { shellWord } from '../core/shell-words.ts';
import { briefDuration } from '../core/text.ts';
import type { AgentView, MessageView, RequestView } from '../operations/views.ts';
import { inCommandWords } from './command-words.ts';
import { colour, indent, safe, safeLine, table, warning } from './style.ts';

export const lines = (...parts: (string | null | false | undefined)[]): string =>
  parts.filter((part) => typeof part === 'string').join('\n');

export const hint = (text: string): string => colour.dim(text);

export const warnings = (texts: string[]): string[] => texts.map((text) => warning(inCommandWords(text)));

const PAINTS = {
  idle: colour.green,
  working: colour.cyan,
  waiting: colour.yellow,
  failed: colour.red,
  off: colour.dim,
};

export const stateOf = (agent: AgentView): string =>
  PAINTS[toneOf(stateWords(agent), agent.requests.length)](stateWords(agent));

const NOTABLE_SILENCE_SECONDS = 30;

function doing({
  current_tool: tool,
  current_tool_detail: detail,
  background_tasks: tasks,
  last_reply: reply,
  silent_seconds: silence,
}: AgentView): string {
  if (tool) return `${tool} ${detail}`;
  if (silence !== null && silence >= NOTABLE_SILENCE_SECONDS) return `silent for ${briefDuration(silence * 1000)}`;
  return tasks[0] ? `in the background: ${tasks[0].description}` : (reply ?? '');
}

export function agentTable(agents: AgentView[]): string {
  const rows = agents.map((agent) => [
    agent.agent_name,
    stateOf(agent),
    briefDuration(Date.now() - Date.parse(agent.since)),
    agent.task_id ?? '-',
    String(agent.queued_messages),
    agent.context_percent === null ? '-' : `${agent.context_percent}%`,
    `$${agent.cost_usd.toFixed(2)}`,
    agent.memory_mb === null ? '-' : `${agent.memory_mb} MB`,
    safeLine(doing(agent), 200),
  ]);
  return table(['AGENT', 'STATE', 'FOR', 'TASK', 'QUEUE', 'CONTEXT', 'COST', 'MEMORY', 'LATEST'], rows);
}

/** What the table has no room for. */
export const agentNotes = (agent: AgentView): string[] => [
  ...(agent.error ? [`${colour.red('✗')} ${agent.agent_name}: ${safe(inCommandWords(agent.error))}`] : []),
  ...warnings(agent.warnings.map((text) => (text.includes(agent.agent_name) ? text : `${agent.agent_name}: ${text}`))),
  ...agent.requests.map(requestText),
];

export function requestText(request: RequestView): string {
  const { request_id: id, agent_name: name } = request;
  const respond = `muster respond ${id}`;
  const ask = (title: string, body: string, ...answers: string[]) =>
    lines(
      `${colour.yellow('?')} ${colour.bold(name)} ${title}`,
      indent(safe(body), 4),
      request.next_offset !== null && hint(`  This is cut. All of it: muster read ${name} --request-id ${id}`),
      ...answers.map((answer) => hint(`  ${safe(answer)}`)),
    );
  const decide = `${respond} allow   (or deny --reason "…")`;
  switch (request.kind) {
    case 'permission':
      return ask(`wants to use ${safe(request.tool_name)}`, fieldsOf(request.tool_input), decide);
    case 'plan':
      return ask('has a plan', request.plan, decide);
    case 'dialog':
      return ask(
        'is at a dialog',
        request.text,
        ...request.options.map((label) => `${respond} --option ${shellWord(label)}`),
      );
    case 'question': {
      const body = request.questions.map(({ question, options }) =>
        [question, ...options.map(({ label }) => `  - ${label}`)].join('\n'),
      );
      const blanks = JSON.stringify(Object.fromEntries(request.questions.map(({ question }) => [question, '…'])));
      return ask(
        'asks',
        body.join('\n'),
        `${respond} ${body.length === 1 ? '--option "…"' : `--answers ${shellWord(blanks)}`}`,
      );
    }
  }
}

const fieldsOf = (input: unknown): string =>
  Object.entries(typeof input === 'object' && input !== null ? input : { input })
    .map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join('\n');

export function messageText(message: MessageView): string {
  const { message_id: id, agent_name: name, state } = message;
  const paint = state === 'answered' ? colour.green : state === 'failed' ? colour.red : colour.yellow;
  return lines(
    `${colour.bold(name)} ${paint(state)} ${hint(`${id}, from ${message.source}`)}`,
    hint(`  > ${safeLine(message.text, 100)}`),
    message.response ? indent(safe(message.response)) : null,
    message.next_offset !== null && hint(`  This is cut. All of it: muster read ${name} ${id}`),
    message.error && indent(safe(inCommandWords(message.error))),
  );
}
