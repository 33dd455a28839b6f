// Only an admin may ask Gitea for another user's permission, and the answer leaves out what most teams grant. Any
// writer may list the assignees, who are the writers and, in an organization, also the members of teams that only read.
import * as z from 'zod';
import { sameName } from '../dialect.ts';
import { REPO, type RepositoryApi } from '../repository-api.ts';

const WRITES = /^(write|admin|owner)$/;
const HIDDEN = [403, 404];
const NO_ORGANIZATION = 405;

const user = z.object({ login: z.string() });

const teamSchema = z
  .object({
    id: z.number(),
    name: z.string(),
    permission: z.string(),
    units_map: z.record(z.string(), z.string()).nullish(),
  })
  .transform(({ units_map, ...team }) => ({
    ...team,
    writes: /^(admin|owner)$/.test(team.permission) || WRITES.test(units_map?.['repo.code'] ?? ''),
  }));
type Team = z.output<typeof teamSchema>;

const teamsOf = async (api: RepositoryApi): Promise<Team[]> =>
  (await api.find(z.array(teamSchema), `${REPO}/teams`, {}, [NO_ORGANIZATION])) ?? [];

export async function mayWrite(api: RepositoryApi, login: string): Promise<boolean> {
  const assignees = await api.get(z.array(user), `${REPO}/assignees`);
  if (!assignees.some((assignee) => sameName(assignee.login, login))) return false;
  const teams = await teamsOf(api);
  return teams.every(({ writes }) => writes) || isShownToWrite(api, login, teams);
}

/** For an assignee who may be in a team that only reads. Without proof of more, the answer is no. */
async function isShownToWrite(api: RepositoryApi, login: string, teams: readonly Team[]): Promise<boolean> {
  for (const { id } of teams.filter(({ writes }) => writes)) {
    if (await api.find(user, '/teams/{id}/members/{login}', { id, login }, HIDDEN)) return true;
  }
  const direct = await api.find(
    z.object({ permission: z.string() }),
    `${REPO}/collaborators/{login}/permission`,
    { login },
    HIDDEN,
  );
  if (WRITES.test(direct?.permission ?? '')) return true;

  const org = (await api.get(z.object({ owner: user }), REPO)).owner.login;
  const role = await api.find(
    z.object({ is_owner: z.boolean() }),
    '/users/{login}/orgs/{org}/permissions',
    { login, org },
    HIDDEN,
  );
  if (role?.is_owner) return true;
  // An assignee in no team is a collaborator who writes. Only a member, who alone can list the teams, sees who is in one.
  const isMember = (await api.find(z.array(z.unknown()), '/orgs/{org}/teams', { org, limit: 1 }, HIDDEN)) !== null;
  return isMember && (await api.send('GET /orgs/{org}/members/{login}', { org, login })).status === 404;
}

export async function examineToken(api: RepositoryApi): Promise<string | null> {
  await requireScopes(api);
  const teams = await teamsOf(api);
  if (teams.every(({ writes }) => writes)) return null;
  const hidden: string[] = [];
  for (const { id, name } of teams.filter(({ writes, permission }) => writes && permission !== 'owner')) {
    if (!(await api.find(z.object({}), '/teams/{id}', { id }, HIDDEN))) hidden.push(name);
  }
  return hidden.length > 0
    ? `It cannot see who is in these teams, so their members' comments reach no agent: ${hidden.join(', ')}. Add its account to them, and give it the scope read:organization.`
    : null;
}

/** A token cannot read its own scopes. But Gitea checks them before a request's body, and an empty one opens nothing. */
async function requireScopes(api: RepositoryApi): Promise<void> {
  const replies = [
    await api.send(`POST ${REPO}/pulls`, { title: '' }),
    await api.send(`GET ${REPO}/issues`, { limit: 1 }),
  ];
  const refused = replies.find(({ status }) => status === 403);
  if (refused) throw api.refusal(refused);
}
