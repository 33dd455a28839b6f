import { Channel } from './channel.ts';
import { Dialogs } from './dialogs.ts';
import { PromptLedger } from './prompts.ts';
import { ToolCalls } from './tool-calls.ts';
import type { BackgroundTask, BridgeEvent, LiveState, TurnEnd } from './wire.ts';

export interface Turn {
  id: string;
  /** Claude Code explains an interruption or an API error just before the turn ends. */
  interrupted: boolean;
  /** The model said that it had finished. */
  finished: boolean;
  /** Claude Code has said that it is busy with this turn. */
  announced: boolean;
  lastText: string;
  /** Failed tries of its current request to the model. */
  retries: number;
  failure?: { error: string; errorKind: string };
  aborting?: Promise<unknown>;
  ended: Promise<void>;
  markEnded(): void;
}

/** The daemon counts silence in tens of seconds, so a sign of life is not worth an event more often. */
const PROGRESS_MS = 5000;

const QUIET: LiveState = { busy: false, dialog: null, tool: null, backgroundTasks: [] };

/** What this copy of the mod knows about its Claude Code, and the means to report it. */
export class Session {
  readonly channel = new Channel({ runId: '', instance: Date.now() });
  readonly prompts = new PromptLedger();
  readonly dialogs = new Dialogs();
  readonly tools = new ToolCalls();
  readonly #openRequests = new Set<string>();
  #reported = JSON.stringify(QUIET);
  #emittedAt = 0;

  connected = false;
  /** Claude Code holds the person's first prompt back until this settles, but not ours. */
  hasTools: Promise<void> = Promise.resolve();
  socketPath = '';
  conversationId = '';
  turn: Turn | null = null;
  busy = false;
  /** Set while a `busy` may be late news of work that is over. */
  stateLag: symbol | null = null;
  paused = false;
  exiting = false;
  /** Grows whenever Claude Code's state or a request changes, so that a delayed check can tell it is stale. */
  epoch = 0;
  backgroundTasks: BackgroundTask[] = [];
  /** Commands that an interrupt moved to the background, and that are still to be ended. */
  strandedTasks: string[] = [];
  /** Tasks that an interrupt ended. News of their end must not start a turn. */
  stoppedTasks: string[] = [];
  countedUsd = 0;
  ceilingUsd = Infinity;
  compactions = 0;
  hasWakeUps = false;

  emit(event: BridgeEvent): void {
    this.#emittedAt = Date.now();
    if (this.connected) this.channel.emit(event);
  }

  reportProgress(): void {
    if (Date.now() - this.#emittedAt >= PROGRESS_MS) this.emit({ type: 'progress' });
  }

  reportLive(): void {
    const state: LiveState = {
      // The daemon already knows of turns and of its own prompts.
      busy: this.busy && !this.turn && !this.prompts.awaitsTurn && !this.stateLag,
      ...this.dialogs.state,
      tool: this.tools.current,
      backgroundTasks: this.backgroundTasks,
      retries: this.turn?.retries || undefined,
    };
    const text = JSON.stringify(state);
    if (!this.connected || text === this.#reported) return;
    this.#reported = text;
    this.emit({ type: 'live', state });
  }

  /** No prompt is submitted after this, so the daemon may take back any that Claude Code does not hold. */
  reportExit(byPerson: boolean | null): void {
    this.exiting = true;
    this.emit({ type: 'exiting', byPerson, heldCommandIds: this.prompts.waitingIds });
  }

  startTurn(id: string, text: string): void {
    let markEnded = () => {};
    const ended = new Promise<void>((resolve) => (markEnded = resolve));
    this.turn = {
      id,
      interrupted: false,
      finished: false,
      announced: this.busy,
      lastText: '',
      retries: 0,
      ended,
      markEnded,
    };
    this.stateLag = null;
    this.dialogs.turnStarted();
    this.emit({ type: 'taken', prompts: this.prompts.turnStarted(text) });
    this.reportLive();
  }

  endTurn(end: TurnEnd): void {
    this.turn?.markEnded();
    this.turn = null;
    this.tools.turnEnded();
    this.dialogs.turnEnded();
    // Claude Code says `idle` a moment later. Waiting for that would show a finished agent as working.
    this.busy &&= this.hasSubagents;
    this.emit({ type: 'turn_ended', end });
    this.reportLive();
  }

  dropTasks(isOver: (task: BackgroundTask) => boolean): void {
    this.backgroundTasks = this.backgroundTasks.filter((task) => !isOver(task));
    this.reportLive();
  }

  get hasSubagents(): boolean {
    return this.backgroundTasks.some(({ type }) => type === 'subagent');
  }

  showDialog(waitingFor: string | null): void {
    this.dialogs.show(waitingFor, this.turn !== null || this.hasSubagents);
    this.reportLive();
  }

  get hasOpenRequests(): boolean {
    return this.#openRequests.size > 0;
  }

  isOpen(requestId: string): boolean {
    return this.#openRequests.has(requestId);
  }

  openRequest(tool: string, input: unknown, suggestions: unknown[]): string {
    const requestId = `req_${crypto.randomUUID().replaceAll('-', '').slice(0, 12)}`;
    this.#openRequests.add(requestId);
    this.tools.asked(requestId, tool, input);
    this.dialogs.show(null, true);
    this.emit({ type: 'request_opened', requestId, tool, input, suggestions });
    this.reportLive();
    return requestId;
  }

  closeRequest(requestId: string | undefined, answered = false): void {
    if (!requestId || !this.#openRequests.delete(requestId)) return;
    this.epoch += 1;
    this.emit({ type: 'request_closed', requestId, answered });
  }

  closeAllRequests(): void {
    for (const requestId of this.#openRequests) this.closeRequest(requestId);
  }
}

export const session = new Session();
