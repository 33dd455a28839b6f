import { basename, isAbsolute, join } from 'node:path';
import { warn, type Agent } from '../../core/agent/agent.ts';
import { operationError, validationError } from '../../core/errors.ts';
import type { AgentId, AgentName } from '../../core/names.ts';
import { isAtLeast, isWithin } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import type { Task } from '../../core/task/task.ts';
import type { AgentWorktree, Remains } from '../../core/worktree.ts';
import type { GitSite } from '../../git/git.ts';
import { habitWarnings } from '../../git/habits.ts';
import { removeWorktree, unmergedWork } from '../../git/removal.ts';
import { mayBeHalfDone } from '../../git/undoing.ts';
import { createWorktree, mendWorktree, planWorktree, refreshWorktree } from '../../git/worktrees.ts';
import { SANDBOX_PLACEHOLDERS } from '../../programs/claude/confined-git.ts';
import { expandHome } from '../../settings/paths.ts';
import { saveTask, withWorkOn } from '../board/board.ts';
import { changeAgent, findSession } from '../roster.ts';
import type { Team } from '../team.ts';

export async function gitSiteOf({ hosts }: Team, session: Session): Promise<GitSite> {
  const runner = hosts.runner(session);
  const hardened = isAtLeast(session.securityLevel, 'HIGH');
  return {
    host: runner.machine.host,
    env: await runner.environment(),
    stateDir: runner.machine.stateDir,
    hardened,
    placeholders: hardened ? SANDBOX_PLACEHOLDERS : [],
  };
}

export function worktreeOf({ name, worktree }: Agent): AgentWorktree {
  if (worktree?.made) return worktree;
  throw operationError(
    worktree
      ? `${name}'s worktree has not been made yet. See get_session_status.`
      : `${name} works directly in the session's folder, so it has no branch. For one that has, use create_agent with worktree.`,
  );
}

function worktreesFolder({ settings, hosts }: Team, session: Session): string {
  const { stateDir, home } = hosts.runner(session).machine;
  // An absolute path is about this machine.
  const chosen = settings.current().worktrees_dir;
  const applies = session.host === null || chosen?.startsWith('~');
  const folder = expandHome((applies && chosen) || `${stateDir}-worktrees`, home);
  if (isAbsolute(folder) && !isWithin(folder, stateDir)) return folder;
  throw validationError("worktrees_dir in config.json must be an absolute path outside Muster's state folder.");
}

/** Changes nothing. The folder's name has the agent's id, so it is never one that Muster did not make. */
export async function planFor(
  team: Team,
  session: Session,
  { id, name }: { id: AgentId; name: AgentName },
  base?: string,
) {
  const project = basename(session.rootPath).replaceAll(/[^\w.-]/g, '_');
  const path = join(worktreesFolder(team, session), `${project}-${id.slice('agent_'.length)}`);
  const wish = { root: session.rootPath, path, branch: `muster/${name.toLowerCase()}`, base };
  const { worktree, warnings } = await planWorktree(await gitSiteOf(team, session), wish);
  return { worktree: { ...worktree, made: false, readyAt: null, workFor: null }, warnings };
}

/** Before each launch. */
export async function makeWorktree(team: Team, { id, sessionId, worktree }: Agent): Promise<void> {
  if (!worktree) return;
  const site = await gitSiteOf(team, findSession(team, sessionId));
  if (worktree.made) return mendWorktree(site, worktree);
  const warnings = [...(await createWorktree(site, worktree)), ...(await habitWarnings(site, worktree))];
  changeAgent(team, id, (agent) => {
    agent.worktree = { ...worktree, made: true };
    warn(agent, 'worktree', [agent.warnings.worktree ?? [], warnings].flat().join(' '));
  });
}

/** No message reaches the agent while its files change, nor afterwards if they are left half changed. */
export async function holdingMessages<Result>(
  team: Team,
  { id }: Agent,
  update: () => Promise<Result>,
): Promise<Result> {
  const mark = (isUpdating: boolean) =>
    team.store.agents.get(id) &&
    changeAgent(team, id, ({ worktree }) => worktree && (worktree.isUpdating = isUpdating));
  mark(true);
  let isHalfDone = false;
  try {
    return await update();
  } catch (error) {
    isHalfDone = mayBeHalfDone(error);
    throw error;
  } finally {
    if (!isHalfDone) mark(false);
  }
}

export async function finishUpdate(team: Team, agent: Agent): Promise<void> {
  await mendWorktree(await gitSiteOf(team, findSession(team, agent.sessionId)), worktreeOf(agent));
  changeAgent(team, agent.id, ({ worktree }) => worktree && (worktree.isUpdating = false));
}

/** Brings the agent's branch up to date for a task. Returns what the agent should know. */
export async function prepareWorktreeFor(team: Team, agent: Agent, task: Task): Promise<string[]> {
  const { worktree, sessionId } = agent;
  if (!worktree) return [];
  // What it left of a task that was blocked or taken from it must not be merged as part of this one.
  const earlier = worktree.workFor === task.id ? null : worktree.workFor;
  const shelveAs = earlier ? `${worktree.branch}-${earlier.toLowerCase()}` : undefined;
  const { shelvedOn, warning, habits } = await holdingMessages(team, agent, async () => {
    const site = await gitSiteOf(team, findSession(team, sessionId));
    return {
      habits: await habitWarnings(site, worktree),
      ...(await team.steps.run(agent.id, () => refreshWorktree(site, worktree, { shelveAs }))),
    };
  });
  changeAgent(team, agent.id, (current) => {
    if (current.worktree) current.worktree.workFor = task.id;
    warn(current, 'worktree', [warning ?? [], habits].flat().join(' '));
    const left = earlier && shelvedOn && team.store.tasks.get(sessionId, earlier);
    if (left) saveTask(team, withWorkOn(left, agent, shelvedOn));
  });
  return warning ? [warning] : [];
}

export async function describeUnmerged(team: Team, { name, sessionId, worktree }: Agent): Promise<string | null> {
  if (!worktree?.made) return null;
  const work = await unmergedWork(await gitSiteOf(team, findSession(team, sessionId)), worktree);
  return work && `${name} has ${work}`;
}

export async function putAwayWorktree(
  team: Team,
  { id, name, sessionId, worktree, step, createdAt }: Agent,
): Promise<Remains> {
  if (!worktree) return { keptBranch: null, kept: [] };
  const rescueDir = join(worktree.path, '../kept', `${name}-${id.slice('agent_'.length)}`);
  const site = await gitSiteOf(team, findSession(team, sessionId));
  // A start that was never reported is no proof of none: Claude Code may have run and ended with no daemon there.
  const neverRan = step?.type === 'delete' && step.failedToStart && worktree.readyAt === null;
  return removeWorktree(site, worktree, {
    rescueDir,
    readyAt: worktree.readyAt ?? createdAt,
    discard: neverRan || !worktree.made,
  });
}
