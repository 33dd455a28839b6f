import type { EngineInterface } from 'claude-code';
import { isExiting, textOf } from './errors.ts';
import { session } from './session.ts';
import { ignoreLateBusy } from './state-lag.ts';
import { reportUsage } from './usage.ts';
import type { Command, Control } from './wire.ts';

/** How long an interrupt waits for a prompt that we have just submitted to become a turn. */
const TURN_START_MS = 2000;
/** Claude Code would go on retrying a probe for minutes, and Muster has a back-off of its own. */
const PROBE_MS = 20_000;

/** Its message is Claude Code's name for the kind of error. */
class ModelError extends Error {}

export async function obey($: EngineInterface, command: Command): Promise<void> {
  await session.hasTools;
  if (command.type === 'submit') return submit($, command);
  const outcome = await control($, command).then(
    () => ({ error: null }),
    (error: unknown) => ({ error: textOf(error), errorKind: error instanceof ModelError ? error.message : undefined }),
  );
  session.emit({ type: 'command_done', commandId: command.id, ...outcome });
}

function control($: EngineInterface, { type }: Control): Promise<void> {
  switch (type) {
    case 'interrupt':
      return interrupt($);
    case 'compact':
      return compact($);
    case 'probe':
      return probe($);
    case 'confirm_idle':
      return confirmIdle($);
    default:
      return Promise.reject(new Error('This agent was started by an older Muster. Stop and resume it.'));
  }
}

async function submit(
  $: EngineInterface,
  { id, text, steer, framed, allowanceUsd = Infinity }: Extract<Command, { type: 'submit' }>,
): Promise<void> {
  if (session.exiting) return;
  session.prompts.submitted(id, text);
  session.ceilingUsd = session.countedUsd + allowanceUsd;
  const refusal = await $.prompt.submit({ text, ...(!framed && { asUser: true }), wait: !steer }).then(
    ({ drop }) => drop,
    (error: unknown) => error,
  );
  if (refusal === undefined) return expectTurn($, id);
  if (!session.prompts.withdraw(id)) return;
  if (isExiting(refusal)) return session.reportExit(null);
  const reason = textOf(refusal);
  // After a reload the mod has not seen the Esc that still stands, and only the reason tells.
  session.paused ||= reason.startsWith('the session was stopped');
  ignoreLateBusy($);
  session.emit({ type: 'refused', commandId: id, reason, paused: session.paused });
}

/** A prompt that was accepted and that no turn is seen to take would otherwise block the queue for ever. */
function expectTurn($: EngineInterface, commandId: string, wasQuiet = false): void {
  if (!session.prompts.isWaiting(commandId)) return;
  const isQuiet = !session.turn && !session.busy && !session.dialogs.isOpen && !session.hasOpenRequests;
  if (!isQuiet || !wasQuiet) return void $.clock.after(TURN_START_MS, () => expectTurn($, commandId, isQuiet));
  session.prompts.withdraw(commandId);
  const reason = 'it was accepted, but no turn was seen to take it. It may have been seen, so it was not sent again.';
  session.emit({ type: 'refused', commandId, reason, paused: false });
}

export async function interrupt($: EngineInterface): Promise<void> {
  // A prompt that we have submitted, steered or not, would otherwise go on in a turn of its own, however late.
  const { awaitsTurn } = session.prompts;
  const nextAborted = session.prompts.callOff().then(() => abortTurn($));
  nextAborted.catch(() => {});
  await abortTurn($);
  if (awaitsTurn) await Promise.race([nextAborted, $.clock.sleep(TURN_START_MS)]);
  // Aborting only moves a running shell command to the background, from where it would start a new turn.
  // A subagent in the background would go on working, and spending.
  const subagents = session.backgroundTasks.filter(({ type }) => type === 'subagent').map(({ id }) => id);
  for (const taskId of [...session.strandedTasks.splice(0), ...subagents]) {
    session.stoppedTasks.push(taskId);
    await $.tool.call({ tool: 'TaskStop', task_id: taskId });
    session.dropTasks(({ id }) => id === taskId);
    ignoreLateBusy($);
  }
}

async function abortTurn($: EngineInterface): Promise<void> {
  const { turn } = session;
  if (!turn) return;
  turn.aborting ??= $.turn.abort({ turnId: turn.id }).catch((error: unknown) => {
    turn.aborting = undefined;
    if (session.turn === turn) throw error;
  });
  await turn.aborting;
  await turn.ended;
}

async function compact($: EngineInterface): Promise<void> {
  const before = session.compactions;
  const { text } = await $.command.run({ command: 'compact' }).finally(() => ignoreLateBusy($));
  await reportUsage($);
  if (session.compactions === before)
    throw new Error(text || 'Claude Code did not compact. The conversation may be too short.');
}

/** Asks for one token, to learn whether an outage, a usage limit or a failed login still stands. */
async function probe($: EngineInterface): Promise<void> {
  const reply = await $.model.complete({
    model: await $.session.model(),
    prompt: 'ok',
    maxTokens: 1,
    timeoutMs: PROBE_MS,
  });
  await reportUsage($);
  if (reply.isAnswered || reply.reason === 'empty-reply') return;
  const hasStatus = reply.reason === 'api-error' && reply.status !== null;
  throw new ModelError(hasStatus ? reply.error : 'server_error');
}

/** Only the bridge can see what parking would lose. */
async function confirmIdle($: EngineInterface): Promise<void> {
  if ((await $.prompt.read()).text !== '') throw new Error('The person has a draft');
  if (session.turn || session.busy) throw new Error('It is working');
  if (session.hasWakeUps) throw new Error('It has scheduled a wake-up');
}
