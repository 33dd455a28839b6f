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
import type { Located } from '../sites.ts';
import { changeAgent, tellAgent } from '../transitions.ts';

/** For an agent, or for a submission, which is always where its session is. */
export function landingOf(context: Context, { host, sessionId }: Pick<Agent, 'host' | 'sessionId'>): Landing {
  const { sites } = context;
  const session = findSession(context, sessionId);
  const landing = sites.at(session).landing(session.securityLevel);
  if (host === session.host) return landing;
  return landing.withClone(async () => (await sites.machines.reach({ host })).landing(session.securityLevel));
}

export function worktreeOf({ name, worktree }: Agent): AgentWorktree {
  if (worktree?.made) return worktree;
  throw operationError(
    worktree
      ? `${name}'s worktree has not been made yet. See get_session_status.`
      : `${name} works directly in the session's folder, so it has no branch. For one that has, use create_agent with worktree.`,
  );
}

function worktreesFolder({ settings, sites }: Context, located: Located): string {
  const { stateDir, home } = sites.at(located).place;
  // An absolute path is about this machine.
  const chosen = settings.current().worktrees_dir;
  const applies = located.host === null || chosen?.startsWith('~');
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
  let { worktree } = agent;
  if (!worktree) return;
  const landing = landingOf(context, agent);
  // Only now is its machine sure to be there to say where its home folder is.
  if (!worktree.clone && agent.host !== findSession(context, agent.sessionId).host) {
    const placed = landing.placeClone(worktree, worktreesFolder(context, agent));
    changeAgent(context, agent.id, { type: 'worktree_placed', ...placed });
    worktree = { ...worktree, clone: placed.clone };
  }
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
