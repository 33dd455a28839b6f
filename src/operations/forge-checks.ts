import { messageOf, operationError } from '../core/errors.ts';
import type { Remote } from '../core/forge/remote.ts';
import type { Session } from '../core/session.ts';
import type { Diagnosis, Team } from './team.ts';

/** For `muster doctor`: whether each session that has pull requests can push, and can reach its forge. */
export function checkForges(team: Team): Promise<Diagnosis[]> {
  const checks = team.store.sessions.all().flatMap((session) => {
    const { remote, name } = session;
    return remote
      ? [
          diagnose(`${name}: forge`, () => team.forges(remote).verify()),
          diagnose(`${name}: push`, () => checkPush(team, session, remote)),
        ]
      : [];
  });
  return Promise.all(checks);
}

const diagnose = (name: string, check: () => Promise<string>): Promise<Diagnosis> =>
  check().then(
    (detail) => ({ name, result: 'ok', detail }),
    (error: unknown) => ({ name, result: 'failed', detail: messageOf(error) }),
  );

async function checkPush({ engine, store }: Team, session: Session, { remote }: Remote): Promise<string> {
  const landing = (await engine.links.reach(session)).landing(session.securityLevel);
  await landing.findRemote(session.rootPath);
  await landing.rehearsePush(session.rootPath, remote);
  // Only a real push meets the remote's hooks and rules.
  const delayed = store.submissions.activeIn(session.id).find(({ delay }) => delay);
  if (delayed) throw operationError(`${delayed.taskId} cannot be published. ${delayed.delay?.error}`);
  return `git may push to ${remote}`;
}
