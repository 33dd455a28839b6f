import { basename, isAbsolute, join } from 'node:path';
import type { Agent } from '../../core/agent/agent.ts';
import { operationError, validationError } from '../../core/errors.ts';
import { mayBeHalfDone } from '../../core/passing-errors.ts';
import { isWithin } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import type { AgentWorktree } from '../../core/worktree.ts';
import type { Landing } from '../../ports/landing.ts';
import { expandHome } from '../../settings/paths.ts';
import type { Context } from '../context.ts';
import { findSession } from '../lookups.ts';
import { changeAgent, tellAgent } from '../transitions.ts';

export const landingOf = (context: Context, owner: Pick<Agent, 'host' | 'sessionId'>): Landing =>
  context.sites.at(owner).landing(findSession(context, owner.sessionId).securityLevel);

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
  const wish = {
    root: session.rootPath,
    path,
    branch: `muster/${agent.name.toLowerCase()}`,
    base,
    remote: session.remote?.remote,
  };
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
