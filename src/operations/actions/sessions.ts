import { basename, isAbsolute } from 'node:path';
import { operationError, resourceError, validationError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { derivedId, nameKey, parseSessionName, quoted, type SessionId } from '../../core/names.ts';
import { checkLevel, type SecurityLevel } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import { findSession } from '../../engine/lookups.ts';
import { changeAgent } from '../../engine/transitions.ts';
import { describeUnmerged } from '../../engine/work/departure.ts';
import { expandHome } from '../../settings/paths.ts';
import { findRemote } from '../board/issues.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { reachToDelete, workInProgress } from './agents.ts';
import { finishDeletion } from './intents.ts';
import { checkMayPassCommand, checkMayPush, checkWithinRoots } from './policy.ts';

export interface SessionOrder {
  rootPath: string;
  name?: string;
  host?: string;
  securityLevel: SecurityLevel;
  setupCommand?: string;
  checkCommand?: string;
  setupInputs?: string[];
  autoMerge: boolean;
  requireReview: boolean;
  landing: 'local' | 'pull_request';
}

/** The configured name that a caller means. A caller cannot add a host. */
function hostNamed({ settings }: Team, text: string): string {
  const names = Object.keys(settings.current().hosts);
  const name = names.find((known) => nameKey(known) === nameKey(text));
  if (name) return name;
  const known = names.length > 0 ? `The hosts are: ${names.join(', ')}.` : 'None is set up.';
  throw validationError(`There is no host ${quoted(text)}. ${known} Only the user can add one, in config.json.`);
}

export async function createSession(team: Team, call: Call, order: SessionOrder): Promise<Session> {
  const { store, settings, engine } = team;
  const host = order.host === undefined ? null : hostNamed(team, order.host);
  checkLevel(order.securityLevel, settings.current().min_security_level);
  if (order.setupCommand) checkMayPassCommand(team, call, order.securityLevel, 'setup_command');
  if (order.checkCommand) checkMayPassCommand(team, call, order.securityLevel, 'check_command');
  if (order.setupInputs && !order.setupCommand) throw validationError('setup_inputs goes with setup_command.');
  if (order.landing === 'pull_request') checkMayPush(team, call, order.securityLevel);
  const { place, program } = await engine.links.reach({ host });
  const path = expandHome(order.rootPath, place.home);
  if (!isAbsolute(path))
    throw validationError(`root_path must be an absolute path or start with ~, not ${quoted(path)}.`);
  const rootPath = await place.realFolder(path);
  if (!rootPath)
    throw validationError(
      `root_path ${quoted(path)} is not a folder that can be entered${place.where}. Create it, or give another.`,
    );
  checkWithinRoots(team, { host }, rootPath);
  const name = parseSessionName(order.name ?? (basename(rootPath) || 'root'));
  const isByPull = order.landing === 'pull_request' && !call.effect();
  const remote = isByPull ? await findRemote(team, { host, rootPath, securityLevel: order.securityLevel }) : null;
  // Found out now, while the user is there, and not when the first task is done.
  if (remote) await team.forges(remote).verify();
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
      id: derivedId('session', team.uuid()),
      name,
      host,
      rootPath,
      securityLevel: order.securityLevel,
      setupCommand: order.setupCommand || null,
      checkCommand: order.checkCommand || null,
      setupInputs: order.setupInputs ?? null,
      autoMerge: order.autoMerge,
      requireReview: order.requireReview,
      remote,
      lastTaskNumber: 0,
      tasksByAgents: 0,
      createdAt: team.clock.now(),
      closing: false,
    };
    store.sessions.save(session);
    return session.id;
  });
  team.changes.announceSession(id);
  // An agent usually follows.
  program.warmUp();
  return findSession(team, id);
}

export async function deleteSession(team: Team, call: Call, idOrName: string, force: boolean) {
  const { store } = team;
  if (!call.effect() && store.agents.inSession(findSession(team, idOrName).id).length > 0)
    await reachToDelete(team, findSession(team, idOrName), force);
  const doomed = force || call.effect() ? [] : store.agents.inSession(findSession(team, idOrName).id);
  const unmerged = (await Promise.all(doomed.map((agent) => describeUnmerged(team, agent)))).filter(
    (text) => text !== null,
  );
  const id = call.once(() => {
    const session = findSession(team, idOrName);
    const work = force ? [] : store.agents.inSession(session.id).flatMap((agent) => workInProgress(team, agent) ?? []);
    if (work.length > 0) {
      throw operationError(`Nothing was deleted: ${work.join('; ')}. Wait with wait_for_agents, or pass force.`);
    }
    const open = force ? [] : store.pulls.open().filter(({ sessionId, link }) => sessionId === session.id && link);
    if (open.length > 0) {
      throw operationError(
        `Nothing was deleted: the pull requests of ${open.map(({ taskId }) => taskId).join(', ')} are open. Wait for them, or pass force, which leaves them open on the forge.`,
      );
    }
    if (unmerged.length > 0) {
      throw operationError(
        `Nothing was deleted: ${unmerged.join('; ')}. Use merge_work first, or pass force, which keeps the work on branches.`,
      );
    }
    store.sessions.save({ ...session, closing: true });
    for (const agent of store.agents.inSession(session.id))
      changeAgent(team, agent.id, { type: 'delete_asked', startError: null });
    return session.id;
  });
  const session = store.sessions.find(id);
  await finishClosing(team, id);
  return { id, rootPath: session?.rootPath ?? null, deleted: store.agents.deletedSince(id, call.startedAt) };
}

async function finishClosing(team: Team, id: SessionId): Promise<void> {
  const outcomes = await Promise.allSettled(
    team.store.agents.inSession(id).map((agent) => finishDeletion(team, agent.id)),
  );
  await team.engine.sessions.queue.step(id);
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
}
