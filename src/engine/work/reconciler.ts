import type { Agent } from '../../core/agent/agent.ts';
import { WORK_BACKOFF } from '../../core/backoff.ts';
import { messageOf } from '../../core/errors.ts';
import type { AgentId, SessionId } from '../../core/names.ts';
import { STALLED_FAILURES } from '../../core/submission/submission.ts';
import { BACKGROUND_WAIT_MS, type NextAction } from '../../core/task/next-action.ts';
import { sleep } from '../../ports/clock.ts';
import type { Context } from '../context.ts';
import { tellAgent } from '../transitions.ts';
import { WorkQueue } from '../work-queue.ts';
import { nextActionFor } from './board.ts';
import { Dispatcher } from './dispatcher.ts';
import { perform } from './task-actions.ts';

/** Carries out what `planWork` says for each agent's task and submission. */
export class WorkReconciler {
  readonly queue: WorkQueue<AgentId>;
  readonly #dispatcher: Dispatcher;

  constructor(private readonly context: Context) {
    this.queue = new WorkQueue(context.clock, {
      reconcile: (id, failures) => this.#reconcile(id, failures),
      backoff: WORK_BACKOFF,
      onFailure: (id, error) => context.log(`${context.store.agents.get(id)?.name}'s work is held up`, error),
    });
    this.#dispatcher = new Dispatcher(context, (id) => this.queue.wake(id));
  }

  start(): void {
    const { store, changes, clock } = this.context;
    changes.subscribe((id) => this.#attend(id));
    changes.subscribeToSessions((sessionId) => {
      this.#dispatcher.noteChange(sessionId);
      for (const { id } of store.agents.retryingIn(sessionId)) this.#attend(id);
    });
    const attendAll = () => {
      clock.after(BACKGROUND_WAIT_MS / 10, attendAll);
      for (const { id } of store.agents.all()) this.queue.wake(id);
    };
    attendAll();
  }

  /** After a change to the board: resolves once its idle agents have taken what they can, so that a result shows it. */
  async givenOut(sessionId: SessionId): Promise<void> {
    const { clock } = this.context;
    while (this.#dispatcher.hasTaker(sessionId)) await sleep(clock, 0);
    // The last that was woken has yet to take its step.
    await sleep(clock, 0);
  }

  /** While the queue backs off, what failed may cease to be wanted. Its warning then goes at once. */
  #attend(id: AgentId): void {
    const { context } = this;
    const agent = context.store.agents.get(id);
    if (!agent?.warnings.retry || nextActionFor(context, agent)) return this.queue.wake(id);
    if (!context.store.tasks.heldBy(id)) this.queue.forgive(id);
    tellAgent(context, id, { type: 'work_moved_on' });
  }

  async #reconcile(id: AgentId, failures: number): Promise<number | null> {
    const { context } = this;
    const agent = context.store.agents.get(id);
    this.#dispatcher.forget(id);
    const action = agent && nextActionFor(context, agent, () => this.#dispatcher.noteIdle(agent));
    if (action) {
      this.#dispatcher.forget(id);
      try {
        // It runs up to its first wait before anything else can, so two agents never claim one task.
        await perform(context, agent, action, failures);
      } catch (error) {
        const warning = `${delayOf(agent, action)}, and Muster keeps trying. ${messageOf(error)}`;
        tellAgent(context, id, { type: 'work_delayed', warning, isStalled: failures + 1 >= STALLED_FAILURES });
        throw error;
      }
      // These only prepare for another action, which may fail as before.
      if (['give', 'give_back', 'take_review', 'renew', 'mend'].includes(action.type)) return 0;
      this.queue.forgive(id);
    }
    if (context.store.agents.get(id)?.warnings.retry) tellAgent(context, id, { type: 'work_moved_on' });
    return action ? 0 : null;
  }
}

function delayOf({ name }: Agent, action: NextAction): string {
  if (action.type === 'mend') return `${name}'s messages wait until its worktree is put back`;
  if (action.type === 'read' || action.type === 'submit') return `${name}'s work could not be merged yet`;
  if (action.type === 'verify') return `${name}'s work could not be checked yet`;
  if ('task' in action) return `${action.task.id} could not be given to ${name} yet`;
  if ('submission' in action) return `The review of ${action.submission.taskId} could not be given to ${name} yet`;
  return `${name}'s worktree could not be brought up to its base yet`;
}
