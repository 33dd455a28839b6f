// The declarations speak to a model. Where their words would mislead a person at a shell, these replace them.
import type { JsonSchema } from '../core/checked-input.ts';
import type { Descriptor } from '../operations/descriptors.ts';
import { inCommandWords } from './command-words.ts';

const DESCRIPTIONS: Record<string, string> = {
  create_session:
    'Makes a session: a project folder in which Claude Code agents work. With --team it also starts the agents.',
  update_session:
    'Changes the settings that are given. A list replaces the present one, and "" or [] removes a setting. Rules and the budget reach running agents by their next turn.',
  get_report:
    'Tells what needs you, what was completed, what is under way or blocked and why, what is left, and what it cost.',
  get_session_status:
    'Lists sessions and their agents, with those that need you first. To wait for a change, use `muster wait`.',
  create_agent:
    "Starts a real Claude Code agent in the session's folder, in its own terminal tab. " +
    'If it asks whether to trust the folder, answer with `muster respond`. Give it work with `muster send`.',
  send_message_to_agent:
    'Gives an agent a message, exactly as written. A busy agent queues it, and a stopped one is resumed. ' +
    'If time runs out the work goes on: follow it with `muster wait`, and do not send it again.',
  wait_for_agents:
    'Waits until agents have finished or one of them needs you, and prints the replies. Running out of time is no failure: the work goes on.',
  read_agent:
    "Prints an agent's latest messages with their replies, one whole reply, one whole request, or its screen.",
  respond_to_request:
    'Answers what an agent is waiting for: a permission or a plan with allow or deny, a dialog with --option, and questions with --option or --answers.',
  add_tasks:
    "Puts tasks on a session's board, from --tasks or from a task list. Agents made with --take-tasks are given them " +
    'by priority, once their dependencies are complete. `muster wait` returns when they have done all that they can.',
  control_agent:
    '"interrupt" ends its turn, "cancel_queued" empties its queue, and "compact" frees its context. ' +
    '"show" brings its tab to the front. "stop" ends its process, and keeps its conversation and queue. ' +
    '"resume" brings back one that is stopped, paused, held or in error; a draft in a paused tab is lost.',
};

/** A switch that is on by default is described as its --no- flag. */
const ARGUMENTS: Record<string, string> = {
  root_path: "The project's folder",
  message: 'The text, or - to read it from standard input. Put -- before text that looks like a flag',
  prepend_adder: 'Leave out the ADDER+ task header, as for a follow-up',
  preserve_state: 'Save nothing for the next conversation, and drop what was saved before',
  restore_context: 'Tell it nothing of its earlier task, files and exchanges',
  timeout_seconds: 'How many seconds to wait',
  agent_names: 'Only these agents. Default: all',
  message_ids: 'Wait for these messages instead',
  request_id: 'As `muster status` shows it',
  tasks: 'A title for each task, or one JSON list of {title, description, priority, depends_on}',
  import_path: "A task list or a folder that has one, from the session's folder unless it starts with ./",
  title: 'One line',
  description: 'All that an agent needs to know',
  disallowed_tools: 'Rules for what may never be used',
};

export const descriptionOf = ({ name, description }: Descriptor): string =>
  DESCRIPTIONS[name] ?? inCommandWords(description);

export function helpOf(name: string, { description = '', enum: choices, default: fallback, type }: JsonSchema): string {
  const meaning = ARGUMENTS[name] ?? inCommandWords(description);
  const text = [meaning, choices && `One of ${choices.join(', ')}`].filter(Boolean).join('. ');
  return fallback === undefined || type === 'boolean' ? text : `${text} (default: ${JSON.stringify(fallback)})`;
}

export const examplesText = (examples: readonly string[]): string =>
  `\nExamples:\n${examples.map((line) => `  $ ${line}`.trimEnd()).join('\n')}`;
