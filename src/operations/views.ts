// The public shapes of results. A field, once released, stays.
import { runOf, type Agent } from '../core/agent/agent.ts';
import { heldReason, type HeldReason } from '../core/agent/hold.ts';
import { publicState, type Message } from '../core/agent/message.ts';
import type { Request } from '../core/agent/request.ts';
import {
  activityOf,
  errorOf,
  isBetweenPods,
  isOutOfContact,
  shownState,
  statusOf,
  staysStopped,
} from '../core/agent/state.ts';
import { hostName } from '../core/placement.ts';
import type { Session } from '../core/session.ts';
import { shellLine } from '../core/shell-words.ts';
import { inDollars, isoTime, pageOfList, pageOfText, startOf } from '../core/text.ts';
import { reviewHeldBy } from '../engine/work/board.ts';
import {
  approvalsWarning,
  failingTurnsWarning,
  idleTaskWarning,
  modeOf,
  olderRunWarning,
  oldRulesWarning,
  silenceMs,
  slownessWarning,
} from './agent-warnings.ts';
import { isHeadless } from './headless.ts';
import { lastMergeView, submissionWarnings } from './submission-views.ts';
import type { Team } from './team.ts';
import { unrecordedState } from './unrecorded-state.ts';

/** What the requests inside an Agent may take up: each one's content, and all together. */
const REQUEST_CHARACTERS = 4000;
const REQUESTS_CHARACTERS = 12_000;
const SHOWN_TASKS = 20;
const SHOWN_BLOCKED = 10;
const SILENT =
  'Its Claude Code runs, but has not reported since Muster reconnected. If that lasts, use control_agent with stop, which ends any turn that it is in, then resume.';

const isoTimeOrNull = (time: number | null) => (time === null ? null : isoTime(time));

export const sessionView = ({ store }: Team, session: Session) => ({
  session_id: session.id,
  session_name: session.name,
  host: session.host,
  root_path: session.rootPath,
  security_level: session.securityLevel,
  goal: session.goal,
  setup_command: session.setupCommand,
  check_command: session.checkCommand,
  setup_inputs: session.setupInputs,
  auto_merge: session.autoMerge,
  require_review: session.requireReview,
  landing: session.remote ? ('pull_request' as const) : ('local' as const),
  allowed_tools: session.allowedTools,
  disallowed_tools: session.disallowedTools,
  budget_usd: session.budgetUsd,
  cost_usd: inDollars(store.costs.total(session.id)),
  task_counts: store.tasks.counts(session.id),
  blocked_tasks: store.tasks
    .withStatus(session.id, 'BLOCKED', SHOWN_BLOCKED)
    .map(({ id, title, note }) => ({ task_id: id, title, note })),
  created_at: isoTime(session.createdAt),
});

export function agentView(team: Team, agent: Agent) {
  const { store, engine } = team;
  const { worktree, terminal, requests } = agent;
  const now = team.clock.now();
  const run = runOf(agent);
  const task = store.tasks.heldBy(agent.id);
  const queued = agent.inbox.filter(({ stage }) => stage !== 'delivered').length;
  const shown = pageOfList(requests, 0, REQUESTS_CHARACTERS, (request) =>
    requestView(request, agent, REQUEST_CHARACTERS),
  );
  const tool = run?.live.tool;
  const held = activityOf(agent) === 'held' ? heldReason(agent) : null;
  const silence = silenceMs(agent, now);
  return {
    agent_id: agent.id,
    agent_name: agent.name,
    session_id: agent.sessionId,
    host: agent.host && hostName(agent.host),
    role: agent.role,
    specialization: agent.specialization,
    ...shownState(agent),
    since: isoTime(agent.since),
    error: shownError(agent),
    held_reason: held,
    held_until: held === 'usage_limit' ? isoTimeOrNull(agent.hold?.until ?? null) : null,
    silent_seconds: silence === null ? null : Math.floor(silence / 1000),
    permission_mode: modeOf(agent),
    current_tool: tool?.name ?? null,
    current_tool_detail: tool?.detail ?? null,
    current_tool_seconds: tool ? Math.max(0, Math.round((now - tool.since) / 1000)) : null,
    background_tasks: run?.live.backgroundTasks.slice(0, SHOWN_TASKS) ?? [],
    task_id: task?.id ?? null,
    take_tasks: agent.takeTasks,
    take_reviews: agent.takeReviews,
    fresh_context: agent.freshContext,
    headless: isHeadless(agent),
    reviewing: reviewHeldBy(team, agent)?.taskId ?? null,
    last_merge: lastMergeView(team, agent),
    process_id: run?.pid ?? null,
    iterm_tab_id: terminal?.tab?.terminal === 'iterm2' ? terminal.tab.id : null,
    attach_command:
      terminal && shellLine(terminal.isWatchOnly ? ['muster', 'attach', agent.name] : terminal.attachCommand),
    conversation_id: agent.conversation?.id ?? null,
    working_directory: agent.workingDirectory,
    branch: worktree?.branch ?? null,
    base: worktree?.base ?? null,
    base_commit: worktree?.baseCommit ?? null,
    port: agent.port,
    requests: shown.content,
    queued_messages: queued,
    last_reply: agent.lastReply,
    cost_usd: inDollars(agent.costUsd),
    budget_usd: agent.budgetUsd,
    context_percent: agent.contextPercent,
    memory_mb: engine.memory.megabytes(agent),
    warnings: [
      ...Object.values(agent.warnings),
      ...submissionWarnings(team, agent),
      ...blockedWarnings(store, agent),
      ...[
        obstacleOf(agent, queued),
        idleTaskWarning(team, agent),
        slownessWarning(agent, now),
        failingTurnsWarning(agent),
        olderRunWarning(agent),
        oldRulesWarning(agent),
        approvalsWarning(team, agent),
      ].filter((text) => text !== null),
      ...(shown.nextOffset === null
        ? []
        : [`${requests.length - shown.nextOffset} more requests will show once these are answered.`]),
    ],
    ...unrecordedState(team, agent),
  };
}

export type AgentView = ReturnType<typeof agentView>;

export function shownError(agent: Agent): string | null {
  if (!isOutOfContact(agent)) return errorOf(agent);
  return agent.contact.type === 'unreachable' ? agent.contact.why : SILENT;
}

function blockedWarnings(store: Team['store'], agent: Agent): string[] {
  const blocked = activityOf(agent) === 'idle' ? store.tasks.withStatus(agent.sessionId, 'BLOCKED', SHOWN_BLOCKED) : [];
  return blocked
    .filter(({ assignee }) => assignee === agent.name)
    .map(
      ({ id, note }) =>
        `${id} is BLOCKED. ${startOf(note ?? '', 300)} Unless the user has said already, ask them, then use update_task with IN_PROGRESS and a note.`,
    );
}

const HOLD_ADVICE: Record<HeldReason, string> = {
  budget:
    'has used its budget, so messages wait. If the user agrees, use control_agent with resume and a higher budget_usd.',
  outage:
    'cannot reach the model, or it is overloaded. Its messages and its task wait, and go on by themselves when the model answers.',
  usage_limit: 'has met a usage limit. Its messages wait, and go on by themselves when the limit lifts.',
  login: 'is not logged in. Run `claude auth login` in a terminal; its messages then go on by themselves.',
};

/** Why messages do not move, where neither the status nor a request says what to do about it. */
export function obstacleOf(agent: Agent, queued: number): string | null {
  const { name, contact } = agent;
  const [status, activity, run] = [statusOf(agent), activityOf(agent), runOf(agent)];
  if (contact.type === 'unreachable' && isBetweenPods(agent)) return contact.why;
  if (contact.type === 'unreachable')
    return queued > 0 ? `${name}'s host cannot be reached, so its messages wait until it can.` : null;
  if (contact.type === 'silent')
    return queued > 0 ? `${name} has not reported, so its messages wait until it does.` : null;
  const held = activity === 'held' && heldReason(agent);
  if (held && agent.isSessionOverBudget)
    return `${name}'s session has used its budget, so messages wait. If the user agrees, raise budget_usd with update_session.`;
  if (held) return `${name} ${HOLD_ADVICE[held]}`;
  if (activity === 'paused') {
    return `The person pressed Esc in ${name}'s tab, so messages wait until they type there. Use control_agent with resume only if they ask for it.`;
  }
  if (run?.live.dialog && !run.live.dialogAsks)
    return `${name}'s tab is waiting for the person (${run.live.dialog}), and messages wait until they are done there.`;
  if (queued > 0 && (status === 'ERROR' || status === 'UNKNOWN' || staysStopped(agent))) {
    return `${name} is ${status}, so its messages wait. Use control_agent with resume.`;
  }
  return null;
}

/** Cuts the texts inside a value, and its lists, so that its shape can still be read. */
function shortened(value: unknown, length: number): unknown {
  if (typeof value === 'string') return startOf(value, length);
  if (typeof value !== 'object' || value === null) return value;
  const most = Math.ceil(length / 16);
  if (Array.isArray(value)) return value.slice(0, most).map((item) => shortened(item, length));
  return Object.fromEntries(
    Object.entries(value)
      .slice(0, most)
      .map(([key, field]) => [key, shortened(field, length)]),
  );
}

export function contentOf({ subject }: Request) {
  if (subject.kind === 'permission') return { kind: subject.kind, tool_name: subject.tool, tool_input: subject.input };
  if (subject.kind === 'question') return { kind: subject.kind, questions: subject.questions };
  return subject.kind === 'plan' ? { kind: subject.kind, plan: subject.plan } : subject;
}

export function requestView(request: Request, agent: Pick<Agent, 'name'>, budget: number) {
  const whole = contentOf(request);
  let content = whole;
  for (let length = budget; JSON.stringify(content).length > budget && length > 50; length = Math.floor(length * 0.7)) {
    content = shortened(whole, length) as typeof whole;
  }
  return {
    request_id: request.id,
    agent_name: agent.name,
    summary: request.summary,
    opened_at: isoTime(request.openedAt),
    ...content,
    // Read from 0, read_agent gives the whole of it.
    next_offset: content === whole ? null : 0,
  };
}

export type RequestView = ReturnType<typeof requestView>;

/** What a Message takes up besides its response, at most and as a rule. */
export const MESSAGE_FRAME = { most: 4000, usual: 700 };
export const SHORTEST_RESPONSE_PAGE = 500;

export function messageView({ store }: Team, message: Message, budget: number, offset = 0) {
  const response = message.endedAt === null ? null : store.messages.body(message.id, 'response');
  const page = response === null ? null : pageOfText(response, offset, budget);
  return {
    message_id: message.id,
    agent_name: message.agentName,
    source: message.source,
    text: message.preview,
    state: publicState(message),
    response: page?.content ?? null,
    next_offset: page?.nextOffset ?? null,
    error: message.error,
    queued_at: isoTime(message.queuedAt),
    delivered_at: isoTimeOrNull(message.deliveredAt),
    ended_at: isoTimeOrNull(message.endedAt),
  };
}

export type MessageView = ReturnType<typeof messageView>;

/** For results that show agents as they are now, with what only a look at the machine can tell. */
export async function freshAgentView(team: Team, agent: Agent): Promise<AgentView> {
  await team.engine.memory.prepare([agent]);
  return agentView(team, agent);
}

export const freshAgentViews = (team: Team, agents: readonly Agent[]): Promise<AgentView[]> =>
  Promise.all(agents.map((agent) => freshAgentView(team, agent)));
