// An audit entry as a sentence: who did what to what.
import { counted } from '../../src/core/text.ts';
import type { AuditEntry } from '../../src/store/audit.ts';

const CALLERS: Record<string, string> = {
  mcp: 'Claude',
  cli: 'You, at the command line',
  dashboard: 'You, on the dashboard',
  chat_view: 'The view in the chat',
};
const CONTROLS: Record<string, string> = {
  interrupt: 'Interrupted AGENT',
  compact: 'Compacted AGENT’s conversation',
  stop: 'Stopped AGENT',
  resume: 'Resumed AGENT',
  show: 'Showed AGENT’s tab',
  cancel_queued: 'Cancelled what was queued for AGENT',
};
const DEEDS: Record<string, string> = {
  create_session: 'Created the session SESSION',
  update_session: 'Changed the settings of SESSION',
  delete_session: 'Deleted the session SESSION',
  save_team: 'Saved SESSION as a team',
  create_agent: 'Created AGENT in SESSION',
  delete_agent: 'Deleted AGENT',
  send_message_to_agent: 'Sent a message to AGENT',
  broadcast_message: 'Sent a message to several agents',
  clear_agent_conversation: 'Cleared AGENT’s conversation',
  start_new_agent_conversation: 'Started a new conversation for AGENT',
  request_changes: 'Sent back WORK',
  update_task: 'Changed TASK in SESSION',
  export_tasks: 'Exported the tasks of SESSION',
  open_dashboard: 'Opened the dashboard',
  type_in_terminal: 'Typed in AGENT’s terminal',
  auto_merged: 'Merged WORK',
  published: 'Opened or updated the pull request for WORK',
  task_completed: 'Marked TASK as done',
  task_blocked: 'Blocked TASK',
  agent_failed: 'Gave up on starting AGENT',
  agent_ended: 'Saw AGENT end',
  agent_restarted: 'Restarted AGENT',
  agent_parked: 'Parked AGENT',
  agent_held: 'Held AGENT',
  conversation_renewed: 'Gave AGENT a new conversation',
};
/** These are an agent's own calls. */
const AGENTS_DEEDS: Record<string, string> = {
  agent_complete_task: 'Handed in TASK',
  agent_claim_task: 'Claimed TASK',
  agent_add_task: 'Added TASK',
  agent_block_task: 'Asked for help with TASK',
  agent_submit_review: 'Gave a review',
  agent_message_agent: 'Wrote to a teammate',
};
/** What an entry says in its sentence, or that only a program would want. */
const SAID =
  /^(?:caller|agent_name|session_id|session_name|in_session|task_id|task_count|action|decision|kind|tool_name|state|error|error_type|revision|scope|when|strategy|timeout_seconds|prepend_adder|wait_for_response|preserve_state|restore_context|cancel|dry_run)$|_(?:id|ms|length)$/;
const UNLABELLED = ['request', 'title', 'cause', 'option', 'import_path', 'root_path', 'url'];

export interface Told {
  who: string;
  what: string;
  detail: string;
}

const textIn = (value: unknown): string | undefined => (typeof value === 'string' && value !== '' ? value : undefined);

function deedOf({ operation, metadata }: AuditEntry): string {
  const { action, decision, state, cancel, task_count: count } = metadata;
  if (operation === 'control_agent') return CONTROLS[String(action)] ?? 'Controlled AGENT';
  if (operation === 'respond_to_request')
    return `${decision === 'allow' ? 'Allowed' : decision === 'deny' ? 'Denied' : 'Answered'} AGENT’s request`;
  if (operation === 'add_tasks') {
    if (metadata.dry_run) return 'Previewed tasks for SESSION';
    return `Added ${count === 1 && metadata.task_id ? 'TASK' : typeof count === 'number' ? counted(count, 'task') : 'tasks'} to SESSION`;
  }
  if (operation === 'merge_work' || operation === 'approve_work')
    return cancel ? 'Called off the merge of WORK' : state === 'merged' ? 'Merged WORK' : 'Approved WORK';
  return DEEDS[operation] ?? AGENTS_DEEDS[operation] ?? operation.replaceAll('_', ' ');
}

function detailOf(metadata: object): string {
  const given = Object.entries(metadata as Record<string, unknown>).filter(
    ([name, value]) => !SAID.test(name) && value !== false && value !== null,
  );
  const parts = given.flatMap(([name, value]) => {
    const label = name.replaceAll('_', ' ');
    if (typeof value === 'object' && value && !Array.isArray(value)) return detailOf(value) || [];
    const text = Array.isArray(value) ? value.join(', ') : (textIn(value) ?? JSON.stringify(value));
    if (['', '.', '""'].includes(text)) return [];
    if (value === true) return label;
    return UNLABELLED.includes(name) ? text : `${label}: ${name === 'commit' ? text.slice(0, 8) : text}`;
  });
  return parts.join(' · ');
}

/** `names` gives the names of the sessions and agents that still exist, for entries that have only an id. */
export function tell(entry: AuditEntry, names: ReadonlyMap<string, string>): Told {
  const { metadata, resource_id: resource, operation } = entry;
  const named = (id: unknown) => names.get(textIn(id) ?? '');
  const agent = textIn(metadata.agent_name) ?? (resource?.startsWith('agent_') ? named(resource) : undefined);
  const task = textIn(metadata.task_id) ?? /^TASK_\d+$/.exec(resource ?? '')?.[0];
  const words: Record<string, string> = {
    AGENT: agent ?? 'an agent',
    TASK: task ?? 'a task',
    WORK: task ?? `${agent ?? 'an agent'}’s work`,
    SESSION:
      textIn(metadata.in_session) ??
      textIn(metadata.session_name) ??
      named(metadata.session_id) ??
      named(resource) ??
      'a session',
  };
  return {
    who: CALLERS[textIn(metadata.caller) ?? ''] ?? (operation in AGENTS_DEEDS ? (agent ?? 'An agent') : 'Muster'),
    what: deedOf(entry).replaceAll(/\b(?:AGENT|TASK|WORK|SESSION)\b/g, (name) => words[name] ?? name),
    detail: detailOf(metadata),
  };
}
