import { runOf, type Agent } from '../../core/agent/agent.ts';
import type { Request, ScreenRequest } from '../../core/agent/request.ts';
import { activityOf, hasMessageAt, isOutOfContact, isServing } from '../../core/agent/state.ts';
import type { Context } from '../context.ts';
import { tellAgent } from '../transitions.ts';

/** A dialog may be half drawn at first, and ignores keys for a moment after it appears. */
const STEADY_MS = 500;
/** One dialog can follow another with no report between them. */
const RECHECK_MS = 2000;
const UNTAKEN_MS = 3000;

const keyOf = ({ subject, onScreen }: ScreenRequest): string => JSON.stringify([subject, onScreen]);

const requestOnScreen = ({ requests }: Agent): Request | undefined => requests.find(({ onScreen }) => onScreen);

function mayShowDialog(agent: Agent): boolean {
  const live = runOf(agent)?.live;
  const mayAsk = agent.hold ? agent.hold.isOver : live?.dialog && live.dialogAsks !== false;
  return Boolean(mayAsk ?? false) || requestOnScreen(agent) !== undefined;
}

/** A run without guards can leave its conversation. Its process lives on, and takes no message. */
const mayHaveLeft = (agent: Agent): boolean =>
  runOf(agent)?.isGuarded === false &&
  activityOf(agent) === 'working' &&
  agent.inbox.length > 0 &&
  !hasMessageAt(agent, 'delivered');

export const needsLook = (agent: Agent): boolean =>
  isServing(agent) && !isOutOfContact(agent) && (mayShowDialog(agent) || mayHaveLeft(agent));

/** Turns what one live run asks on its screen into a request, and closes a usage limit's menu once the limit is over. */
export class DialogReader {
  /** What the last look saw and did not record. */
  #candidate: string | null = null;
  #notBefore: number | null = null;

  constructor(private readonly context: Context) {}

  /** Says when to look again. */
  async look(agent: Agent): Promise<number | null> {
    const { clock } = this.context;
    if (!needsLook(agent)) {
      this.#candidate = this.#notBefore = null;
      return null;
    }
    const hasDialog = mayShowDialog(agent);
    this.#notBefore ??= clock.awake() + (hasDialog ? 0 : UNTAKEN_MS);
    if (clock.awake() < this.#notBefore) return Math.min(this.#notBefore - clock.awake(), STEADY_MS);
    const pauseMs = hasDialog ? await this.#readDialog(agent) : await this.#checkConversation(agent);
    this.#notBefore = clock.awake() + pauseMs;
    return STEADY_MS;
  }

  async #readDialog(before: Agent): Promise<number> {
    const { context } = this;
    const { id } = before;
    const program = context.sites.programOf(before);
    const dialog = await program.readDialog(id);
    const candidate = this.#candidate;
    this.#candidate = null;
    const agent = context.store.agents.get(id);
    const run = agent && needsLook(agent) ? runOf(agent) : null;
    if (!agent || !run || run.id !== runOf(before)?.id) return STEADY_MS;
    if (run.live.dialog && dialog.isLimitMenu) {
      await program.closeLimitMenu(id);
      return STEADY_MS;
    }
    const request = dialog.requestFor(run.live);
    const open = requestOnScreen(agent);
    if (run.live.dialog && open && keyOf(open) === keyOf(request)) return RECHECK_MS;
    // A screen that never stands still is reported as it is at the second look.
    const isSteady = open ? keyOf(request) === candidate : candidate !== null;
    if (run.live.dialog && !isSteady) this.#candidate = keyOf(request);
    else tellAgent(context, id, { type: 'dialog_seen', runId: run.id, request });
    return STEADY_MS;
  }

  async #checkConversation(before: Agent): Promise<number> {
    const { context } = this;
    const hasLeft = await context.sites.programOf(before).hasLeftConversation(before.id);
    const agent = context.store.agents.get(before.id);
    const runId = runOf(before)?.id;
    if (hasLeft && agent && runId && mayHaveLeft(agent))
      tellAgent(context, agent.id, { type: 'conversation_left', runId });
    return UNTAKEN_MS;
  }
}
