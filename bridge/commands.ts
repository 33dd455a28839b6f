import type { EngineInterface } from 'claude-code';
import { session } from './session.ts';
import { reportUsage } from './usage.ts';
import type { Command } from './wire.ts';

/** How long an interrupt waits for a prompt that we have just submitted to become a turn. */
const TURN_START_MS = 2000;

let lastSubmit: Promise<unknown> = Promise.resolve();

const textOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export async function obey($: EngineInterface, command: Command): Promise<void> {
  if (command.type === 'submit') {
    lastSubmit = submit($, command);
    return;
  }
  let error: string | null = null;
  try {
    if (command.type === 'interrupt') await interrupt($);
    else await compact($);
  } catch (thrown) {
    error = textOf(thrown);
  }
  session.emit({ type: 'command_done', commandId: command.id, error });
}

async function submit($: EngineInterface, { id, text, steer }: Extract<Command, { type: 'submit' }>): Promise<void> {
  session.prompts.submitted(id, text);
  const reason = await $.prompt.submit({ text, asUser: true, wait: !steer }).then(({ drop }) => drop, textOf);
  if (reason === undefined || !session.prompts.withdraw(id)) return;
  // After a reload the mod has not seen the Esc that still stands, and only the reason tells.
  session.paused ||= reason.startsWith('the session was stopped');
  session.busy &&= session.turn !== null;
  session.emit({ type: 'refused', commandId: id, reason, paused: session.paused });
}

async function interrupt($: EngineInterface): Promise<void> {
  if (!session.turn && session.prompts.awaitsTurn) await Promise.race([lastSubmit, $.clock.sleep(TURN_START_MS)]);
  const { turn } = session;
  if (!turn) return;
  try {
    await $.turn.abort({ turnId: turn.id });
  } catch (error) {
    if (session.turn === turn) throw error;
  }
  await turn.ended;
  // Aborting only moves a running shell command to the background, from where it would start a new turn.
  for (const taskId of session.strandedTasks.splice(0)) {
    await $.tool.call({ tool: 'TaskStop', task_id: taskId });
    session.dropTasks(({ id }) => id === taskId);
  }
}

async function compact($: EngineInterface): Promise<void> {
  await $.command.run({ command: 'compact' });
  session.busy &&= session.turn !== null;
  session.reportLive();
  await reportUsage($);
}
