import { basename, isAbsolute } from 'node:path';
import { operationError, resourceError, validationError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { newId, parseSessionName, quoted, type SessionId } from '../core/names.ts';
import { checkLevel, type SecurityLevel } from '../core/security.ts';
import type { Session } from '../core/session.ts';
import { realFolder } from '../host/files.ts';
import { expandHome } from '../settings/paths.ts';
import { reachToDelete, workInProgress } from './agents.ts';
import type { Call } from './call.ts';
import { checkMayPassCommand, checkWithinRoots } from './policy.ts';
import { changeAgent, findSession } from './roster.ts';
import { finishStep } from './steps.ts';
import type { Team } from './team.ts';
import { describeUnmerged } from './work/worktrees.ts';

export interface SessionOrder {
  rootPath: string;
  name?: string;
  host?: string;
  securityLevel: SecurityLevel;
  setupCommand?: string;
  checkCommand?: string;
  autoMerge: boolean;
}

export async function createSession(team: Team, call: Call, order: SessionOrder): Promise<Session> {
  const { store, settings, hosts } = team;
  const host = order.host === undefined ? null : hosts.named(order.host);
  checkLevel(order.securityLevel, settings.current().min_security_level);
  if (order.setupCommand) checkMayPassCommand(team, call, order.securityLevel, 'setup_command');
  if (order.checkCommand) checkMayPassCommand(team, call, order.securityLevel, 'check_command');
  const runner = await hosts.reach({ host });
  const path = expandHome(order.rootPath, runner.machine.home);
  if (!isAbsolute(path))
    throw validationError(`root_path must be an absolute path or start with ~, not ${quoted(path)}.`);
  const rootPath = await realFolder(runner.machine.host, path);
  if (!rootPath)
    throw validationError(
      `root_path ${quoted(path)} is not a folder that can be entered${runner.machine.where}. Create it, or give another.`,
    );
  checkWithinRoots(team, { host }, rootPath);
  const name = parseSessionName(order.name ?? (basename(rootPath) || 'root'));
  const id = call.once(() => {
    const taken = store.sessions.find(name);
    if (taken) {
      throw validationError(
        `Session ${taken.name} already exists, in ${taken.rootPath}. Use it, or give another session_name.`,
      );
    }
    if (store.sessions.all().length >= LIMITS.sessions) {
      throw resourceError(`There are ${LIMITS.sessions} sessions, which is the limit. Delete one with delete_session.`);
    }
    const session: Session = {
      id: newId('session'),
      name,
      host,
      rootPath,
      securityLevel: order.securityLevel,
      setupCommand: order.setupCommand || null,
      checkCommand: order.checkCommand || null,
      autoMerge: order.autoMerge,
      lastTaskNumber: 0,
      tasksByAgents: 0,
      createdAt: Date.now(),
      closing: false,
    };
    store.sessions.save(session);
    return session.id;
  });
  team.changes.announceSession(id);
  // An agent usually follows, and the user's shell is the slowest thing that it needs.
  runner.machine.login().catch(() => {});
  return findSession(team, id);
}

export async function deleteSession(team: Team, call: Call, idOrName: string, force: boolean) {
  const { store } = team;
  if (!call.effect && store.agents.inSession(findSession(team, idOrName).id).length > 0)
    await reachToDelete(team, findSession(team, idOrName), force);
  const doomed = force || call.effect ? [] : store.agents.inSession(findSession(team, idOrName).id);
  const unmerged = (await Promise.all(doomed.map((agent) => describeUnmerged(team, agent)))).filter(
    (text) => text !== null,
  );
  const id = call.once(() => {
    const session = findSession(team, idOrName);
    const work = force ? [] : store.agents.inSession(session.id).flatMap((agent) => workInProgress(team, agent) ?? []);
    if (work.length > 0) {
      throw operationError(`Nothing was deleted: ${work.join('; ')}. Wait with wait_for_agents, or pass force.`);
    }
    if (unmerged.length > 0) {
      throw operationError(
        `Nothing was deleted: ${unmerged.join('; ')}. Use merge_work first, or pass force, which keeps the work on branches.`,
      );
    }
    store.sessions.save({ ...session, closing: true });
    return session.id;
  });
  const session = store.sessions.find(id);
  await finishClosing(team, id);
  return { id, rootPath: session?.rootPath ?? null, deleted: store.agents.deletedSince(id, call.startedAt) };
}

/** Deletes the agents of a session that is closing, and then the session. */
export async function finishClosing(team: Team, id: SessionId): Promise<void> {
  const { store } = team;
  const agents = store.agents.inSession(id);
  const outcomes = await Promise.allSettled(
    agents.map((agent) =>
      team.steps.run(agent.id, async () => {
        if (store.agents.get(agent.id)) changeAgent(team, agent.id, (doomed) => (doomed.step = { type: 'delete' }));
        await finishStep(team, agent.id);
      }),
    ),
  );
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  const session = store.sessions.find(id);
  if (failure) {
    // A step that a lost link cut off stays written down, and then so does the session's.
    const isPostponed = store.agents.inSession(id).some(({ step }) => step?.type === 'delete');
    if (session) store.sessions.save({ ...session, closing: isPostponed });
    throw failure.reason;
  }
  store.sessions.remove(id);
  if (session) team.hosts.letGoIfUnused(session);
  team.changes.announceSession(id);
}
