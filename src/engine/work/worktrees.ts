import { basename, isAbsolute, join } from 'node:path';
import type { Agent } from '../../core/agent/agent.ts';
import { operationError, validationError } from '../../core/errors.ts';
import { mayBeHalfDone } from '../../core/passing-errors.ts';
import { isWithin } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import type { Task } from '../../core/task/task.ts';
import type { AgentWorktree, Remains } from '../../core/worktree.ts';
import type { Landing } from '../../ports/landing.ts';
import { expandHome } from '../../settings/paths.ts';
import type { Context } from '../context.ts';
import { findSession } from '../lookups.ts';
import { changeAgent, changeTask, tellAgent } from '../transitions.ts';

export const landingOf = (context: Context, agent: Agent): Landing =>
  context.sites.at(agent).landing(findSession(context, agent.sessionId).securityLevel);

export function worktreeOf({ name, worktree }: Agent): AgentWorktree {
  if (worktree?.made) return worktree;
  throw operationError(
    worktree
      ? `${name}'s worktree has not been made yet. See get_session_status.`
      : `${name} works directly in the session's folder, so it has no branch. For one that has, use create_agent with worktree.`,
  );
}

function worktreesFolder({ settings, sites }: Context, session: Session): string {
  const { stateDir, home } = sites.at(session).place;
  // An absolute path is about this machine.
  const chosen = settings.current().worktrees_dir;
  const applies = session.host === null || chosen?.startsWith('~');
  const folder = expandHome((applies && chosen) || `${stateDir}-worktrees`, home);
  if (isAbsolute(folder) && !isWithin(folder, stateDir)) return folder;
  throw validationError("worktrees_dir in config.json must be an absolute path outside Muster's state folder.");
}

/** Changes nothing. The folder's name has the agent's id, so it is never one that Muster did not make. */
export async function planWorktree(
  context: Context,
  session: Session,
  agent: Pick<Agent, 'id' | 'name'>,
  base?: string,
) {
  const project = basename(session.rootPath).replaceAll(/[^\w.-]/g, '_');
  const path = join(worktreesFolder(context, session), `${project}-${agent.id.slice('agent_'.length)}`);
  const wish = { root: session.rootPath, path, branch: `muster/${agent.name.toLowerCase()}`, base };
  const { worktree, warnings } = await context.sites.at(session).landing(session.securityLevel).plan(wish);
  return { worktree: { ...worktree, made: false, readyAt: null, workFor: null }, warnings };
}

/** Before each launch. */
export async function makeWorktree(context: Context, agent: Agent): Promise<void> {
  const { worktree } = agent;
  if (!worktree) return;
  const landing = landingOf(context, agent);
  if (worktree.made) return landing.mend(worktree);
  const warnings = [...(await landing.create(worktree)), ...(await landing.habits(worktree))];
  changeAgent(context, agent.id, { type: 'worktree_made', warnings });
}

/** No message reaches the agent while its files change, nor afterwards if they are left half changed. */
export async function holdingMessages<Result>(
  context: Context,
  { id }: Agent,
  update: () => Promise<Result>,
): Promise<Result> {
  tellAgent(context, id, { type: 'worktree_updating', isUpdating: true });
  let isHalfDone = false;
  try {
    return await update();
  } catch (error) {
    isHalfDone = mayBeHalfDone(error);
    throw error;
  } finally {
    if (!isHalfDone) tellAgent(context, id, { type: 'worktree_updating', isUpdating: false });
  }
}

export async function finishUpdate(context: Context, agent: Agent): Promise<void> {
  await landingOf(context, agent).mend(worktreeOf(agent));
  tellAgent(context, agent.id, { type: 'worktree_updating', isUpdating: false });
}

/** Brings the agent's branch up to date for a task. Returns what the agent should know. */
export async function prepareWorktreeFor(context: Context, agent: Agent, task: Task): Promise<string[]> {
  const { store } = context;
  const { worktree } = agent;
  if (!worktree) return [];
  // What it left of a task that was blocked or taken from it must not be merged as part of this one.
  const earlier = worktree.workFor === task.id ? null : worktree.workFor;
  const shelveAs = earlier ? `${worktree.branch}-${earlier.toLowerCase()}` : undefined;
  const landing = landingOf(context, agent);
  const { shelvedOn, warning, habits } = await holdingMessages(context, agent, async () => ({
    habits: await landing.habits(worktree),
    ...(await landing.refresh(worktree, { shelveAs })),
  }));
  const own = warning ? [warning] : [];
  store.transaction(() => {
    tellAgent(context, agent.id, { type: 'worktree_prepared', taskId: task.id, warnings: [...own, ...habits] });
    const left = earlier && store.tasks.get(agent.sessionId, earlier);
    if (left && shelvedOn) changeTask(context, left, { type: 'work_kept', by: agent.name, branch: shelvedOn });
  });
  return own;
}

export async function describeUnmerged(context: Context, agent: Agent): Promise<string | null> {
  const work = agent.worktree?.made ? await landingOf(context, agent).unmerged(agent.worktree) : null;
  return work && `${agent.name} has ${work}`;
}

export async function putAwayWorktree(context: Context, agent: Agent): Promise<Remains> {
  const { id, name, worktree, wanted, createdAt } = agent;
  if (!worktree) return { keptBranch: null, kept: [] };
  // A start that was never reported is no proof of none: the program may have run and ended with no daemon there.
  const neverRan = wanted.type === 'deleted' && wanted.startError !== null && worktree.readyAt === null;
  return landingOf(context, agent).remove(worktree, {
    rescueDir: join(worktree.path, '../kept', `${name}-${id.slice('agent_'.length)}`),
    readyAt: worktree.readyAt ?? createdAt,
    discard: neverRan || !worktree.made,
  });
}
