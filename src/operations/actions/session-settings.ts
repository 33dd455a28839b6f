// A session's settings: who may give them, and how a change reaches the work that is under way.
import { runOf } from '../../core/agent/agent.ts';
import type { SessionSettings } from '../../core/arguments.ts';
import { operationError, resourceError, validationError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { parseSessionName, type AgentId } from '../../core/names.ts';
import type { SecurityLevel } from '../../core/security.ts';
import type { Session } from '../../core/session.ts';
import { isOpen } from '../../core/submission/submission.ts';
import { announceSession } from '../../engine/landing/records.ts';
import { findSession } from '../../engine/lookups.ts';
import { changeAgent, changeSubmission, changeTask, enforceSessionBudget } from '../../engine/transitions.ts';
import { findRemote } from '../board/issues.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { checkMayPass, checkMayPush, checkMayRun, checkRelaxation } from './policy.ts';

export const settingsOf = (session: Session): SessionSettings => ({
  goal: session.goal ?? undefined,
  setup_command: session.setupCommand ?? undefined,
  check_command: session.checkCommand ?? undefined,
  setup_inputs: session.setupInputs ?? undefined,
  auto_merge: session.autoMerge,
  require_review: session.requireReview,
  landing: session.remote ? 'pull_request' : 'local',
  budget_usd: session.budgetUsd ?? undefined,
  allowed_tools: session.allowedTools,
  disallowed_tools: session.disallowedTools,
});

/** An empty text or list means none. */
export const fieldsFrom = (settings: SessionSettings) => ({
  goal: settings.goal?.trim() || null,
  setupCommand: settings.setup_command || null,
  checkCommand: settings.check_command || null,
  setupInputs: settings.setup_command && settings.setup_inputs?.length ? settings.setup_inputs : null,
  autoMerge: settings.auto_merge ?? false,
  requireReview: settings.require_review ?? false,
  budgetUsd: settings.budget_usd ?? null,
  allowedTools: settings.allowed_tools ?? [],
  disallowedTools: settings.disallowed_tools ?? [],
});

/** `before` is what the user has allowed already: the session's settings, or those of a saved team. */
export function checkSettings(
  team: Team,
  call: Call,
  level: SecurityLevel,
  before: SessionSettings,
  given: SessionSettings,
): void {
  const after = { ...before, ...given };
  if (given.setup_inputs?.length && !after.setup_command)
    throw validationError('setup_inputs goes with setup_command.');
  for (const name of ['setup_command', 'check_command'] as const) {
    if (after[name]) checkMayRun(level, name);
    if ((after[name] ?? '') !== (before[name] ?? ''))
      checkMayPass(team, call, after[name] ? `pass ${name}` : `drop ${name}`);
  }
  if (after.landing === 'pull_request') checkMayPush(level);
  if ((after.landing ?? 'local') !== (before.landing ?? 'local'))
    checkMayPass(team, call, after.landing === 'local' ? 'do without pull requests' : 'have Muster push');
  if (before.require_review && !after.require_review) checkMayPass(team, call, 'drop require_review');
  if ((after.budget_usd ?? Infinity) > (before.budget_usd ?? Infinity))
    checkMayPass(team, call, "raise a session's budget");
  team.rules.checkOptions(after, level);
  if (after.allowed_tools?.some((rule) => !before.allowed_tools?.includes(rule)))
    checkMayPass(team, call, 'pass allowed_tools');
  checkRelaxation(team, call, before, after);
}

/** The token is tried now, while the user is there, and not when the first task is done. */
export async function remoteFor(team: Team, session: Pick<Session, 'host' | 'rootPath' | 'securityLevel'>) {
  const remote = await findRemote(team, session);
  await team.forges(remote).verify();
  return remote;
}

export function requireFreeName({ store }: Team, name: string, own?: Session): void {
  const taken = store.sessions.find(name);
  if (taken && taken.id !== own?.id)
    throw validationError(
      `Session ${taken.name} already exists, in ${taken.rootPath}. Use it, or give another session_name.`,
    );
}

export interface SessionChange extends SessionSettings {
  session_name?: string | undefined;
  no_budget?: boolean | undefined;
}

export async function updateSession(team: Team, call: Call, idOrName: string, change: SessionChange): Promise<Session> {
  const { session_name: name, no_budget: hasNoBudget, ...rest } = change;
  if (hasNoBudget && rest.budget_usd) throw validationError('Give budget_usd or no_budget, not both.');
  const given = { ...rest, ...(hasNoBudget && { budget_usd: undefined }) };
  const known = findSession(team, call.effect() ?? idOrName);
  checkSettings(team, call, known.securityLevel, settingsOf(known), given);
  const needsRemote = given.landing === 'pull_request' && !known.remote;
  const newRemote = needsRemote ? await remoteFor(team, known) : null;
  call.once(() => {
    const session = findSession(team, known.id);
    const settings = { ...settingsOf(session), ...given };
    const remote = settings.landing === 'local' ? null : (session.remote ?? newRemote);
    if (remote !== session.remote) requireNoWorkToLand(team, session);
    const next = {
      ...session,
      ...fieldsFrom(settings),
      remote,
      name: name === undefined ? session.name : parseSessionName(name),
    };
    requireFreeName(team, next.name, session);
    saveSession(team, session, next);
    return session.id;
  });
  return findSession(team, known.id);
}

/** A worktree that started from the local base would carry its unpushed commits into a pull request. */
function requireNoWorkToLand({ store }: Team, { id, name }: Session): void {
  const authors = store.agents.inSession(id).flatMap((agent) => (agent.worktree ? agent.name : []));
  if (authors.length > 0)
    throw operationError(
      `landing can change only while ${name} has no agent with a worktree. Delete ${authors.join(', ')} first.`,
    );
  if (store.pulls.open().some(({ sessionId, link }) => sessionId === id && link))
    throw operationError(`${name} has open pull requests. Merge or close them before you change its landing.`);
}

/** `informed` has these rules in its running program already. */
export function allowInSession(team: Team, session: Session, rules: readonly string[], informed: AgentId): void {
  const allowedTools = [...new Set([...session.allowedTools, ...rules])];
  if (allowedTools.length > LIMITS.rules)
    throw resourceError(
      `A session has at most ${LIMITS.rules} rules. Replace some with a wider one, with update_session.`,
    );
  team.rules.checkOptions({ allowed_tools: allowedTools }, session.securityLevel);
  saveSession(team, session, { ...session, allowedTools }, informed);
}

function saveSession(team: Team, before: Session, after: Session, informed?: AgentId): void {
  const { store } = team;
  const differs = (...keys: (keyof Session)[]) =>
    keys.some((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
  store.sessions.save(after);
  announceSession(
    team,
    after.id,
    store.agents.inSession(after.id).map(({ id }) => id),
  );
  enforceSessionBudget(team, after.id);
  const agents = store.agents.inSession(after.id);
  const dropped = before.allowedTools.filter((rule) => !after.allowedTools.includes(rule));
  for (const agent of agents) {
    // The agent whose request became the rule has a copy of its own.
    const own = store.notes.get(agent.id, 'remembered');
    if (own)
      store.notes.set(agent.id, 'remembered', { ...own, rules: own.rules.filter((rule) => !dropped.includes(rule)) });
    const hasNewRules = differs('allowedTools', 'disallowedTools') || (agent.mayRunCheck && differs('checkCommand'));
    const hasNewBudget = runOf(agent)?.hasFixedBudget && differs('budgetUsd');
    if (hasNewBudget || (hasNewRules && agent.id !== informed)) changeAgent(team, agent.id, { type: 'rules_changed' });
  }
  const change = {
    autoMerge: differs('autoMerge') ? after.autoMerge : undefined,
    requireReview: differs('requireReview') ? after.requireReview : undefined,
    now: { autoMerge: after.autoMerge, requireReview: after.requireReview },
    hasNewCheck: differs('checkCommand', 'setupCommand'),
  };
  if (!differs('autoMerge', 'requireReview', 'checkCommand', 'setupCommand')) return;
  for (const { id, taskId, state } of store.submissions.activeIn(after.id).filter((each) => isOpen(each))) {
    const isHeld = state === 'published' && store.pulls.openFor(after.id, taskId)?.isHeld;
    if (!isHeld) changeSubmission(team, id, { type: 'settings_changed', ...change });
  }
  // A task that is checked in the session's own folder has no submission, and with no check left it is done.
  for (const task of agents.flatMap(({ id, worktree }) => (worktree ? [] : (store.tasks.heldBy(id) ?? []))))
    if (task.awaitsCheck && !after.checkCommand) changeTask(team, task, { type: 'completed' });
}
