// What the bridge and the daemon say to each other. A bridge outlives upgrades and meets daemons of
// later releases, so a field may be added as optional but never changed.

export const PLUGIN_NAME = 'muster-team';

/** The daemon's answer to a bridge whose run is over, or that a reload has replaced. */
export const GONE = 410;

/** How long the daemon holds a poll. The bridge gives up a little later, in case the link has frozen. */
export const POLL_MS = 240_000;

/** The prompt with which Claude Code takes up a turn that a usage limit ended. */
export const isLimitContinuation = (text: string): boolean => /^Your [\w. ]*usage limit has reset\./.test(text);

/** Claude Code sends a failed turn's prompt again together with the next one. */
export const FAILED_TURN_NOTE =
  'The previous turn failed, and has been reported as failed. Do not carry on with it unless the newest message asks you to.';

export function textField(value: unknown, key: string): string | undefined {
  const field: unknown = typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined;
  return typeof field === 'string' ? field : undefined;
}

const TELLING_FIELDS = ['command', 'file_path', 'notebook_path', 'pattern', 'url', 'query', 'description'];
const DETAIL_CHARACTERS = 120;

/** A few words on what a tool was given. */
export const toolDetail = (input: unknown): string =>
  (TELLING_FIELDS.map((key) => textField(input, key)).find(Boolean) ?? '').slice(0, DETAIL_CHARACTERS);

export interface Sender {
  /** The secret of this launch of Claude Code. */
  runId: string;
  /** When this copy of the mod was loaded. The latest copy speaks for the run. */
  instance: number;
  /** How long to hold its polls, if not POLL_MS. */
  pollMs?: number;
}

export interface Control {
  id: string;
  type: 'interrupt' | 'compact' | 'probe' | 'confirm_idle';
}

export type Command =
  | {
      id: string;
      type: 'submit';
      text: string;
      steer: boolean;
      /** It is not the user's word. */ framed?: boolean;
      /** What is left of the budget, for the bridge to hold to if the daemon goes away. */
      allowanceUsd?: number;
    }
  | Control;

export type TakenPrompt = { commandId: string } | { source: 'person' | 'background'; text: string };

export interface BackgroundTask {
  id: string;
  type: string;
  description: string;
}

export interface Elicitation {
  server: string;
  message: string;
  url?: string;
  /** The JSON Schema of the form to fill in. */
  schema?: unknown;
}

export interface LiveState {
  /** At work outside any turn: compacting, or running a subagent in the background. */
  busy: boolean;
  /** What holds Claude Code up that is not a request, such as the person's `/config`. */
  dialog: string | null;
  /** Claude Code opened that dialog to ask something. Otherwise the person opened it. */
  dialogAsks?: boolean;
  /** What MCP servers have asked and not yet been told, oldest first. */
  elicitations?: Elicitation[];
  /** How often the turn's current request to the model has failed, while Claude Code goes on trying it. */
  retries?: number;
  tool: { name: string; detail: string; since: number } | null;
  backgroundTasks: BackgroundTask[];
}

export type TurnEnd =
  | { outcome: 'answered' | 'interrupted'; answer: string }
  | { outcome: 'failed'; answer: string; error: string; errorKind: string };

export type BridgeEvent =
  | { type: 'hello' | 'conversation'; conversationId: string; transcriptPath: string }
  | { type: 'no_tools'; reason: string }
  | { type: 'live'; state: LiveState }
  | { type: 'taken'; prompts: TakenPrompt[] }
  | { type: 'refused'; commandId: string; reason: string; paused: boolean }
  | { type: 'turn_ended'; end: TurnEnd }
  | { type: 'command_done'; commandId: string; error: string | null; errorKind?: string }
  | { type: 'request_opened'; requestId: string; tool: string; input: unknown; suggestions: unknown[] }
  | { type: 'request_closed'; requestId: string; answered: boolean }
  | { type: 'file_used'; path: string }
  /** The mode that Claude Code started in, which may be neither asked for nor kept. */
  | { type: 'started_in'; mode: string }
  /** The model has said something that no other event shows. */
  | { type: 'progress' }
  /** The mode or the model has changed, in the tab or through an approved plan. */
  | { type: 'switched'; mode?: string; model?: string }
  | { type: 'usage'; addedUsd: number; contextPercent: number | null; limitResetsAt: string | null }
  | { type: 'exiting'; byPerson: boolean | null; heldCommandIds: string[] }
  | { type: 'paused' | 'person_typed' };

export type NumberedEvent = BridgeEvent & { seq: number; at: number };

export type Decision =
  | { behavior: 'allow'; updatedInput?: Record<string, unknown>; updatedPermissions?: unknown[] }
  | { behavior: 'deny'; message: string };

export interface TeamTool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

export interface Routes {
  /** One of the agent's own tools. Repeating a `callId` repeats no change. */
  tool: { request: { callId: string; name: string; input: unknown }; reply: { text: string; isError: boolean } };
  /** Events are resent until `acknowledged` reaches their number. */
  events: { request: { events: NumberedEvent[] }; reply: { acknowledged: number } };
  /** Waits for commands other than the `known` ones. A command is offered until an event settles it. */
  commands: { request: { known: string[] }; reply: { commands: Command[] } };
  /** The name of the other agent whose conversation this is, if any. */
  owner: { request: { conversationId: string }; reply: { agentName: string | null } };
  /** Waits for a caller's answer. With neither a decision nor `closed`, ask again. */
  decision: { request: { requestId: string }; reply: { decision: Decision | null; closed: boolean } };
}
