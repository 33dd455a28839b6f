import { createHash } from 'node:crypto';
import type { BridgeEvent, NumberedEvent, TurnEnd } from '../../../../bridge/wire.ts';
import { derivedId } from '../../../core/names.ts';
import { Activity } from './activity.ts';
import { commandOfUuid, COST, INITIALIZE, TEAM_SERVER } from './input.ts';
import { textOf, type Line, type Question } from './lines.ts';
import { Usage } from './usage.ts';

/** An event's number comes from its line's, so a later daemon that reads the log again gives it the same one. */
const EVENTS_PER_LINE = 1000;
const PROGRESS_MS = 5000;
/** Far more than can be unsettled at once. */
export const KNOWN_COMMANDS = 20;

interface Turn {
  /** Set if it is no turn of the model's, but this command to compact. */
  compaction?: { commandId: string; isDone: boolean };
  /** Why Claude Code began it by itself. It is reported only if it goes on to ask the model. */
  unreportedCause?: string;
  lastText: string;
  errorKind?: string;
  /** Why one of the user's hooks stopped it. */
  blockedBy?: string;
}

export const isForTeamTool = (question: Question): boolean =>
  question.subtype === 'can_use_tool' && question.tool_name.startsWith(`${TEAM_SERVER}__`);

/** Turns a run's log, line by line from its start, into the events that the mod would have sent. */
export class RunReader {
  readonly activity = new Activity();
  /** The latest commands that Claude Code has got. */
  known: string[] = [];
  /** How many it has read. */
  lines = 0;
  hasStarted = false;
  hasEnded = false;
  hasLastTurnFailed = false;
  readonly #usage = new Usage();
  readonly #queued = new Set<string>();
  /** A message has joined a running turn once Claude Code has both started and repeated it, since a hook may stop it. */
  readonly #joining = new Set<string>();
  #lastRepeated = '';
  #start: Line<'muster_start'> | null = null;
  #turn: Turn | null = null;
  /** They are done once the turn has ended. */
  #interrupts: string[] = [];
  #wakeReason = '';
  #mode = '';
  #lacksTools = false;
  #live = JSON.stringify(this.activity.liveState({ busy: false }));
  #at = 0;
  #reportedAt = 0;

  constructor(private readonly runId: string) {}

  get isWorking(): boolean {
    return this.#turn !== null || this.activity.hasSubagent;
  }

  requestIdOf(questionId: string): string {
    return derivedId('req', createHash('sha256').update(`${this.runId}/${questionId}`).digest('hex'));
  }

  #know(commandId: string): void {
    if (!this.known.includes(commandId)) this.known = [...this.known, commandId].slice(-KNOWN_COMMANDS);
  }

  read(line: Line | null): NumberedEvent[] {
    this.lines += 1;
    if (!line) return [];
    const at = (this.#at = line.at ?? (this.#at || Date.now()));
    const events = this.#eventsOf(line);
    // The first report makes a run live, so one that fails as it starts must make none.
    if (!this.hasStarted) return [];
    const state = this.activity.liveState({
      busy: this.#turn ? Boolean(this.#turn.unreportedCause) : this.activity.hasSubagent,
    });
    const live = JSON.stringify(state);
    if (live !== this.#live) events.push({ type: 'live', state });
    this.#live = live;
    if (events.length === 0 && line.type === 'assistant' && at - this.#reportedAt >= PROGRESS_MS)
      events.push({ type: 'progress' });
    if (events.length > 0) this.#reportedAt = at;
    return events.map((event, index) => ({ ...event, at, seq: this.lines * EVENTS_PER_LINE + index }));
  }

  #eventsOf(line: Line): BridgeEvent[] {
    switch (line.type) {
      case 'muster_start':
        this.#start = line;
        return [];
      case 'muster_end':
        this.hasEnded = true;
        return [{ type: 'exiting', byPerson: false, heldCommandIds: [] }];
      case 'command_lifecycle':
        return this.#commandMoved(line);
      case 'system':
        return this.#systemSaid(line);
      case 'assistant':
        this.#modelSaid(line);
        return line.parent_tool_use_id ? [] : this.#reportOwnTurn();
      case 'user':
        if (line.isReplay) return this.#repeated(line);
        return this.activity.callsEnded(line).map((path) => ({ type: 'file_used', path }));
      case 'rate_limit_event':
        this.#usage.limitChanged(line);
        return [];
      case 'result':
        return [...this.#endTurn(line), ...this.#usage.turnEnded(line)];
      case 'control_request':
        return this.#asked(line);
      case 'control_cancel_request':
        return this.#settled(line.request_id, false);
      case 'control_response':
        // Claude Code repeats each answer of ours once it has taken it.
        return this.activity.questions.has(line.response.request_id)
          ? this.#settled(line.response.request_id, true)
          : this.#answered(line.response);
    }
  }

  #commandMoved({ command_uuid: uuid, state }: Line<'command_lifecycle'>): BridgeEvent[] {
    const command = commandOfUuid(uuid);
    if (!command) return [];
    const commandId = command.id;
    this.#know(commandId);
    if (state === 'queued') this.#queued.add(commandId);
    if (state === 'cancelled' && this.#joining.delete(commandId)) return this.#take(commandId);
    if (state === 'queued' || !(this.#queued.delete(commandId) || state === 'started')) return [];
    if (command.type === 'compact') {
      if (state !== 'started') return [commandDone(commandId, 'It was interrupted.')];
      this.#turn = { compaction: { commandId, isDone: false }, lastText: '' };
      return [];
    }
    if (state === 'started') {
      this.hasLastTurnFailed = false;
      if (this.#turn && this.#lastRepeated !== commandId) {
        this.#joining.add(commandId);
        return [];
      }
      this.#turn ??= { lastText: '' };
    }
    if (this.#turn && !this.#turn.compaction) return this.#take(commandId);
    // An interrupt has called it off before it had a turn.
    return [...this.#take(commandId), { type: 'turn_ended', end: { outcome: 'interrupted', answer: '' } }];
  }

  #take(commandId: string): BridgeEvent[] {
    return [...this.#reportOwnTurn(), { type: 'taken', prompts: [{ commandId }] }];
  }

  #repeated({ uuid = '' }: Line<'user'>): BridgeEvent[] {
    this.#lastRepeated = commandOfUuid(uuid)?.id ?? '';
    return this.#joining.delete(this.#lastRepeated) ? this.#take(this.#lastRepeated) : [];
  }

  #refuseJoining(reason: string): BridgeEvent[] {
    const commandIds = [...this.#joining];
    this.#joining.clear();
    return commandIds.map((commandId) => ({ type: 'refused', commandId, reason, paused: false }));
  }

  #systemSaid(line: Line<'system'>): BridgeEvent[] {
    const turn = this.#turn;
    switch (line.subtype) {
      case 'init':
        // Every turn has one, and those of Muster's messages have begun before it.
        this.#turn ??= { lastText: '', unreportedCause: this.#wakeReason || 'Claude Code began a turn by itself.' };
        this.#wakeReason = '';
        return [...this.#switchTo(line.permissionMode), ...this.#checkTools(line.tools)];
      case 'status':
        return this.#switchTo(line.permissionMode);
      case 'compact_boundary':
        this.#usage.compacted();
        if (turn?.compaction) turn.compaction.isDone = true;
        break;
      case 'api_retry':
        if (turn) this.activity.retries = line.attempt;
        return this.#reportOwnTurn();
      case 'task_notification':
        this.#wakeReason = line.summary;
        break;
      case 'informational':
        if (line.prevent_continuation && this.#joining.size > 0) return this.#refuseJoining(line.content);
        if (turn && line.prevent_continuation) turn.blockedBy = line.content;
        break;
      case 'background_tasks_changed':
        this.activity.tasksChanged(line.tasks);
    }
    return [];
  }

  #reportOwnTurn(): BridgeEvent[] {
    const text = this.#turn?.unreportedCause;
    if (!this.#turn || !text) return [];
    this.#turn.unreportedCause = undefined;
    return [{ type: 'taken', prompts: [{ source: 'background', text }] }];
  }

  #switchTo(mode = this.#mode): BridgeEvent[] {
    if (mode === this.#mode) return [];
    this.#mode = mode;
    return [{ type: 'switched', mode }];
  }

  #checkTools(tools: string[]): BridgeEvent[] {
    if (this.#lacksTools || tools.some((name) => name.startsWith(TEAM_SERVER))) return [];
    this.#lacksTools = true;
    return [{ type: 'no_tools', reason: `a rule or a policy denies ${TEAM_SERVER}` }];
  }

  #modelSaid(line: Line<'assistant'>): void {
    this.activity.callsBegan(line, this.#at);
    const turn = this.#turn;
    if (line.parent_tool_use_id || !turn) return;
    this.activity.retries = 0;
    turn.errorKind = line.error ?? undefined;
    if (line.error) return;
    turn.lastText = textOf(line.message.content) || turn.lastText;
    this.#usage.modelAnswered(line);
  }

  #endTurn(result: Line<'result'>): BridgeEvent[] {
    const turn = this.#turn;
    if (!turn) return [];
    this.#turn = null;
    this.activity.turnEnded();
    const done = [
      ...this.#refuseJoining('it was accepted, but the turn was not seen to take it. It was not sent again.'),
      ...this.#interrupts.splice(0).map((id) => commandDone(id)),
    ];
    if (turn.unreportedCause) return done;
    if (turn.compaction) {
      const failure = result.result || 'Claude Code did not compact. The conversation may be too short.';
      return [commandDone(turn.compaction.commandId, turn.compaction.isDone ? undefined : failure), ...done];
    }
    const end = endOf(turn, result);
    this.hasLastTurnFailed = end.outcome === 'failed' && !turn.blockedBy;
    return [{ type: 'turn_ended', end }, ...done];
  }

  #asked({ request_id: id, request }: Line<'control_request'>): BridgeEvent[] {
    this.activity.questions.set(id, request);
    if (request.subtype !== 'can_use_tool' || isForTeamTool(request)) return [];
    const { tool_name: tool, input, permission_suggestions: suggestions } = request;
    return [{ type: 'request_opened', requestId: this.requestIdOf(id), tool, input, suggestions }];
  }

  #settled(id: string, answered: boolean): BridgeEvent[] {
    const question = this.activity.questions.get(id);
    this.activity.questions.delete(id);
    if (question?.subtype !== 'can_use_tool') return [];
    return [{ type: 'request_closed', requestId: this.requestIdOf(id), answered }];
  }

  #answered({ request_id: id, error, response }: Line<'control_response'>['response']): BridgeEvent[] {
    const [type, commandId = ''] = id.split('/');
    if (commandId) this.#know(commandId);
    switch (type) {
      case INITIALIZE: {
        if (!this.#start || this.hasStarted || error) return [];
        const { conversationId, transcriptPath } = this.#start;
        this.hasStarted = true;
        this.#mode = response.current_permission_mode ?? 'default';
        return [
          { type: 'hello', conversationId, transcriptPath },
          { type: 'started_in', mode: this.#mode },
        ];
      }
      case COST:
        return this.#usage.costShown(response.text ?? '');
      case 'interrupt':
        if (error || !this.#turn) return [commandDone(commandId, error)];
        this.#interrupts.push(commandId);
        return [];
      // Claude Code makes up an answer if the model gave none, and does not say why.
      case 'probe':
        return [commandDone(commandId, response.synthetic ? 'The model did not answer.' : error)];
      case 'confirm_idle':
        return [commandDone(commandId, this.isWorking || this.activity.mayHaveWakeUps ? 'It has work.' : undefined)];
      default:
        return [];
    }
  }
}

const commandDone = (commandId: string, error?: string): BridgeEvent => ({
  type: 'command_done',
  commandId,
  error: error ?? null,
});

function endOf({ lastText, errorKind = 'unknown', blockedBy }: Turn, result: Line<'result'>): TurnEnd {
  if (/^(aborted|budget_exhausted)/.test(result.terminal_reason)) return { outcome: 'interrupted', answer: lastText };
  if (result.stop_reason === 'refusal')
    return { outcome: 'failed', answer: lastText, error: `The model refused. ${result.result}`, errorKind: 'refusal' };
  if (blockedBy && !lastText) return { outcome: 'failed', answer: '', error: blockedBy, errorKind };
  if (!result.is_error) return { outcome: 'answered', answer: result.result };
  const error = result.result || result.errors.join(' ') || 'The model call failed.';
  return { outcome: 'failed', answer: lastText, error, errorKind };
}
