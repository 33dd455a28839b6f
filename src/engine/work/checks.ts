import type { Agent } from '../../core/agent/agent.ts';
import { operationError } from '../../core/errors.ts';
import { failedCheckText } from '../../core/prompts/repair-prompts.ts';
import type { Task } from '../../core/task/task.ts';
import { endOf } from '../../core/text.ts';
import type { Context } from '../context.ts';
import { speaksOfTrouble } from '../landing/checking.ts';
import { findSession } from '../lookups.ts';
import { changeTask } from '../transitions.ts';
import { stillHeld } from './board.ts';

/** A failing check that speaks of a full disk or a lost network is run this often before the agent hears of it. */
const MOST_TROUBLED_CHECKS = 8;

/** For an agent that works directly in the session's folder. */
export async function checkInPlace(context: Context, agent: Agent, submitted: Task, failures: number): Promise<void> {
  const { place, program } = context.sites.at(agent);
  const session = findSession(context, agent.sessionId);
  const { passed, log } = await place.runCheck({
    owner: agent.id,
    folder: agent.workingDirectory,
    env: { ...(await program.environment()), MUSTER_PORT: String(agent.port ?? '') },
    checkout: null,
    checkCommand: session.checkCommand,
  });
  if (!passed && speaksOfTrouble(log) && failures < MOST_TROUBLED_CHECKS)
    throw operationError(`The check met a full disk or a lost network. It ends:\n${endOf(log, 600)}`);
  const task = stillHeld(context, agent, submitted);
  // After a change of the command, the task still awaits its check.
  if (!task || findSession(context, agent.sessionId).checkCommand !== session.checkCommand) return;
  const failure = {
    cause: `the check failed: ${endOf(log, 500)}`,
    feedback: failedCheckText(task.id, null, { session, log }),
  };
  changeTask(context, task, passed ? { type: 'completed' } : { type: 'sent_back', ...failure, repairOf: 'check' });
}
