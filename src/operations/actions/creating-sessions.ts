import { basename, isAbsolute } from 'node:path';
import type { SessionArguments } from '../../core/arguments.ts';
import { resourceError, validationError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { derivedId, nameKey, parseSessionName, quoted, type SessionId } from '../../core/names.ts';
import { checkLevel, isAtLeast } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import { findSession } from '../../engine/lookups.ts';
import { expandHome } from '../../settings/paths.ts';
import { findTeam, type SavedTeam } from '../../settings/teams.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { awaitStarts, withPlans } from './creating-agents.ts';
import { checkMayPass, checkWithinRoots } from './policy.ts';
import { orderFor } from './roles.ts';
import { checkSettings, fieldsFrom, remoteFor, requireFreeName } from './session-settings.ts';

export interface SessionOrder extends SessionArguments {
  root_path?: string | undefined;
  session_name?: string | undefined;
  team?: string | undefined;
}

/** The configured name that a caller means. A caller cannot add a host. */
function hostNamed({ settings }: Team, text: string): string {
  const names = Object.keys(settings.current().hosts);
  const name = names.find((known) => nameKey(known) === nameKey(text));
  if (name) return name;
  const known = names.length > 0 ? `The hosts are: ${names.join(', ')}.` : 'None is set up.';
  throw validationError(`There is no host ${quoted(text)}. ${known} Only the user can add one, in config.json.`);
}

export async function createSession(team: Team, call: Call, order: SessionOrder) {
  const id = (call.effect() as SessionId | undefined) ?? (await enrol(team, call, order));
  team.changes.announceSession(id);
  const { name } = findSession(team, id);
  const ids = order.team === undefined ? [] : team.store.agents.inSession(id).map((agent) => agent.id);
  const agents = ids.length > 0 ? await awaitStarts(team, call, ids, { session_id: id, session_name: name }) : [];
  return { session: findSession(team, id), agents };
}

/** The session and its team's agents are recorded together, or none of them is. */
async function enrol(team: Team, call: Call, { team: teamName, ...given }: SessionOrder): Promise<SessionId> {
  const { store, settings } = team;
  const { agents: counts, ...saved }: SavedTeam =
    teamName === undefined ? { agents: {} } : findTeam(settings.current(), teamName)[1];
  const order = { ...saved, ...given };
  const { security_level: securityLevel = 'MEDIUM' } = order;
  const host = order.host === undefined ? null : hostNamed(team, order.host);
  checkLevel(securityLevel, settings.current().min_security_level);
  checkSettings(team, call, securityLevel, saved, given);
  checkStaysPut(team, call, saved, given);
  const rootPath = await folderAt(team, host, order.root_path);
  const place = { host, rootPath, securityLevel };
  const session: Session = {
    id: derivedId('session', team.uuid()),
    name: parseSessionName(order.session_name ?? (basename(rootPath) || 'root')),
    ...place,
    ...fieldsFrom(order),
    remote: order.landing === 'pull_request' ? await remoteFor(team, place) : null,
    lastTaskNumber: 0,
    tasksByAgents: 0,
    createdAt: team.clock.now(),
    closing: false,
  };
  const orders = Object.entries(counts).flatMap(([role, count]) =>
    Array.from({ length: count }, () => orderFor(team, call, session, role, {})),
  );
  if (orders.length > 0) await settings.readPrompt();
  return withPlans(team, session, orders, (add) =>
    call.once(() => {
      requireFreeName(team, session.name);
      if (store.sessions.all().length >= LIMITS.sessions)
        throw resourceError(
          `There are ${LIMITS.sessions} sessions, which is the limit. Delete one with delete_session.`,
        );
      store.sessions.save(session);
      add(session);
      return session.id;
    }),
  );
}

/** What a team grants was meant for its own level and, if it names one, its own folder. */
function checkStaysPut(team: Team, call: Call, saved: Omit<SavedTeam, 'agents'>, given: SessionOrder): void {
  const order = { ...saved, ...given };
  if (saved.security_level && !isAtLeast(order.security_level ?? 'MEDIUM', saved.security_level))
    checkMayPass(team, call, "lower a team's security_level");
  if (saved.root_path !== undefined && (order.root_path !== saved.root_path || order.host !== saved.host))
    checkMayPass(team, call, "change a team's root_path or host");
}

async function folderAt(team: Team, host: string | null, given: string | undefined): Promise<string> {
  if (given === undefined) throw validationError('root_path is required.');
  const { place, program } = await team.engine.links.reach({ host });
  const path = expandHome(given, place.home);
  if (!isAbsolute(path))
    throw validationError(`root_path must be an absolute path or start with ~, not ${quoted(path)}.`);
  const folder = await place.realFolder(path);
  if (!folder)
    throw validationError(
      `root_path ${quoted(path)} is not a folder that can be entered${place.where}. Create it, or give another.`,
    );
  checkWithinRoots(team, { host }, folder);
  // An agent usually follows.
  program.warmUp();
  return folder;
}
