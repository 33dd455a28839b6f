// Running the session's check on what a batch would make of the base.
import { basename, dirname, join } from 'node:path';
import { operationError } from '../../core/errors.ts';
import type { AgentId } from '../../core/names.ts';
import type { Session } from '../../core/session.ts';
import { endOf } from '../../core/text.ts';
import { isMachineTrouble } from '../../core/trouble.ts';
import { baseName, type Worktree } from '../../core/worktree.ts';
import { sleep } from '../../ports/clock.ts';
import type { CheckOrder, CheckResult } from '../../ports/place.ts';
import type { Context } from '../context.ts';

/** A set-up that goes on failing on the base, for no cause that we know, may be what the task is there to mend. */
const MOST_UNEXPLAINED_TRIES = 6;
const END_AGAIN_MS = 500;
/** Tests may print any error on purpose, so only the end of a log is taken to say why it failed. */
const TELLING_CHARACTERS = 6000;

export interface Trial {
  session: Session;
  /** Any author's. */
  worktree: Worktree;
  /** Throws once the check is no longer wanted. With `author`, it looks only at that agent's work. */
  confirm(this: void, author?: AgentId): void;
}

export const speaksOfTrouble = (log: string): boolean => isMachineTrouble(log.slice(-TELLING_CHARACTERS));

const mayNotBeTheWorks = ({ passed, inSetup, log }: CheckResult): boolean =>
  !passed && (inSetup === true || speaksOfTrouble(log));

/** Beside the agents' worktrees, and named as they are. */
export const checkoutPathOf = (session: Session, { path }: Worktree): string =>
  join(dirname(path), `${basename(path).replace(/[\da-f]+$/, session.id.slice('session_'.length))}-check`);

/** With `earlierTries`, this throws if the base fails in the same way, which no agent can mend. */
export async function checkMerged(
  context: Context,
  trial: Trial,
  { commit, base, earlierTries }: { commit: string; base: string; earlierTries: number | null },
): Promise<CheckResult> {
  const result = await checkCommit(context, trial, commit);
  if (earlierTries === null || !mayNotBeTheWorks(result)) return result;
  const onBase = await checkCommit(context, trial, base);
  // The network may have come back between the two.
  if (!mayNotBeTheWorks(onBase)) return checkCommit(context, trial, commit);
  if (!speaksOfTrouble(onBase.log) && earlierTries >= MOST_UNEXPLAINED_TRIES) return result;
  throw operationError(
    `The check cannot run, on ${baseName(trial.worktree)} alone either. It ends:\n${endOf(result.log, 600)}`,
  );
}

async function checkCommit(context: Context, trial: Trial, commit: string): Promise<CheckResult> {
  const { session, worktree, confirm } = trial;
  const { setupCommand, setupInputs, checkCommand } = session;
  const { place, program, landing } = context.sites.at(session);
  const taken = new Set(context.store.agents.all().map(({ port }) => port));
  // An earlier daemon's check may still be writing in the checkout.
  const [env, port] = await Promise.all([
    program.environment(),
    context.sites.local.place.freePort(taken),
    place.endChecks(session.id),
  ]);
  const { directory, warnings, isSetUp, keepSetup } = await landing(session.securityLevel).checkOut(worktree, {
    path: checkoutPathOf(session, worktree),
    commit,
    setup: setupCommand && setupInputs ? { command: setupCommand, inputs: setupInputs } : null,
    confirm,
  });
  confirm();
  const result = await runWhileWanted(context, trial, {
    owner: session.id,
    folder: directory,
    env: { ...env, MUSTER_PORT: String(port) },
    checkout: { setupCommand: isSetUp ? null : setupCommand, afterSetup: keepSetup },
    checkCommand,
  });
  confirm();
  return { ...result, log: [...warnings, result.log].join('\n') };
}

async function runWhileWanted(context: Context, { session, confirm }: Trial, order: CheckOrder): Promise<CheckResult> {
  const { place } = context.sites.at(session);
  const running = context.checkLogs.during(order, (watched) => place.runCheck(watched));
  let unsubscribe = () => {};
  const calledOff = new Promise<null>((resolve) => {
    unsubscribe = context.changes.subscribe((id) => {
      try {
        confirm(id);
      } catch {
        resolve(null);
      }
    });
  });
  let result = await Promise.race([running, calledOff]).finally(unsubscribe);
  // Its command may not have started yet, and would then outlast a single attempt to end it.
  while (!result) {
    await place.endChecks(order.owner);
    result = await Promise.race([running, sleep(context.clock, END_AGAIN_MS).then(() => null)]);
  }
  return result;
}
