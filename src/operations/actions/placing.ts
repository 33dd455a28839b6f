// Which machine an agent goes to.
import { resourceError, securityError, validationError } from '../../core/errors.ts';
import { nameKey, quoted, type AgentId } from '../../core/names.ts';
import { podHost } from '../../core/placement.ts';
import type { Session } from '../../core/session.ts';
import { counted } from '../../core/text.ts';
import type { Team } from '../team.ts';

/** The name as config.json has it, or undefined if that is where the session is anyway. */
export function placeNamed({ settings }: Team, session: Session, given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  const { hosts, clusters } = settings.current();
  const names = [...Object.keys(hosts), ...Object.keys(clusters)];
  const name = names.find((each) => each === given) ?? names.find((each) => nameKey(each) === nameKey(given));
  if (!name) {
    const known = names.length > 0 ? `There are: ${names.join(', ')}.` : 'None is set up.';
    throw validationError(
      `There is no host or cluster ${quoted(given)}. ${known} Only the user can add one, in config.json.`,
    );
  }
  if (Object.hasOwn(clusters, name) && Object.hasOwn(hosts, name))
    throw validationError(`config.json has both a host and a cluster named ${name}. Rename one.`);
  if (Object.hasOwn(clusters, name) && session.securityLevel === 'HIGH')
    throw securityError(
      `Level HIGH needs Claude Code's sandbox, which a restricted pod cannot run, so no agent was made in ${name}. Use a host, or a session at another level.`,
    );
  return name === session.host ? undefined : name;
}

export function hostFor(
  { settings }: Team,
  session: Session,
  place: string | undefined,
  agentId: AgentId,
): string | null {
  if (place === undefined) return session.host;
  const cluster = Object.entries(settings.current().clusters).find(([name]) => name === place)?.[1];
  return cluster ? podHost({ ...cluster, cluster: place, agentId }) : place;
}

/** A pod is asked for only once its agent is on record. */
export async function reachPlaces({ settings, engine }: Team, places: (string | undefined)[]): Promise<void> {
  const hosts = Object.keys(settings.current().hosts).filter((host) => places.includes(host));
  await Promise.all(hosts.map((host) => engine.links.reach({ host })));
}

export function requireRoom(owner: string, count: number, more: number, most: number, setting: string): void {
  if (more === 0 || count + more <= most) return;
  const limit = count >= most ? 'which is the limit' : `and ${more} more would pass the limit of ${most}`;
  throw resourceError(
    `${owner} has ${counted(count, 'agent')}, ${limit}. Delete one, or raise ${setting} in config.json.`,
  );
}
