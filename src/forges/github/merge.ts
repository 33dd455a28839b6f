// GitHub may let an admin's token merge past a rule without being asked to, so the rules are read and kept here.
import * as z from 'zod';
import { operationError } from '../../core/errors.ts';
import type { OpenPull } from '../../core/forge/sightings.ts';
import { oneLine, startOf } from '../../core/text.ts';
import type { MergeOrder } from '../../ports/forge.ts';
import type { Pull } from '../dialect.ts';
import { REPO, type RepositoryApi } from '../repository-api.ts';
import { requestMerge, type Method } from './merge-request.ts';

const OBSTACLES = {
  blocked: 'A rule of the base branch is not met yet, such as a required review or check.',
  behind: 'The rules of the base branch want it merged into this branch first.',
  conflicting: 'The branch conflicts with its base.',
  unknown: 'GitHub is still working out whether it can be merged.',
};
const MERGE_QUEUE = 'The base branch has a merge queue. Add the pull request to it on GitHub.';

const QUEUE_QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { isMergeQueueEnabled } }
}`;

const queueAnswer = z.object({
  data: z
    .object({
      repository: z.object({ pullRequest: z.object({ isMergeQueueEnabled: z.boolean() }).nullable() }).nullable(),
    })
    .nullish(),
  errors: z.array(z.object({ message: z.string() })).default([]),
});

const repositorySchema = z.object({
  name: z.string(),
  owner: z.object({ login: z.string() }),
  allow_merge_commit: z.boolean().default(true),
  allow_squash_merge: z.boolean().default(true),
  allow_rebase_merge: z.boolean().default(true),
});
type Settings = z.output<typeof repositorySchema>;

const rulesSchema = z.array(
  z.object({
    type: z.string(),
    parameters: z.object({ allowed_merge_methods: z.array(z.string()).optional() }).optional(),
  }),
);
type Rules = z.output<typeof rulesSchema>;

const protectionSchema = z.object({ required_linear_history: z.object({ enabled: z.boolean() }).optional() });

export function readinessOf({ draft, mergeable, mergeable_state: state }: Pull): OpenPull['readiness'] {
  if (mergeable === false || state === 'dirty') return 'conflicting';
  if (draft) return 'blocked';
  if (mergeable === null || state === 'unknown') return 'unknown';
  if (state === 'behind') return 'behind';
  // `unstable` means that a check which no rule requires has not passed.
  return /^(clean|unstable|has_hooks)$/.test(state) ? 'ready' : 'blocked';
}

export async function merge(api: RepositoryApi, pull: Pull, order: MergeOrder): Promise<string | null> {
  const readiness = readinessOf(pull);
  if (readiness !== 'ready') return OBSTACLES[readiness];
  const settings = await api.get(repositorySchema, REPO);
  // A plan or a server without rulesets refuses the question.
  const rules =
    (await api.findList(rulesSchema, `${REPO}/rules/branches/{branch}`, { branch: pull.base.ref }, [403, 404])) ?? [];
  if (rules.some(({ type }) => type === 'merge_queue') || (await hasQueue(api, settings, pull))) return MERGE_QUEUE;

  let reason = 'The rules of the repository allow no way to merge.';
  const allowed = await allowedMethods(api, pull, settings, rules);
  for (const method of new Set([order.strategy, ...allowed].filter((one) => allowed.includes(one)))) {
    const refusal = await requestMerge(api, pull.number, order, method);
    if (refusal === null) return null;
    reason = refusal;
    // Only an admin can read a classic protection, so others learn here that it forbids a method.
    if (!/(merge commits|merges) are not allowed|not contain merge commits/i.test(reason)) break;
  }
  return reason;
}

/** The REST API does not show a merge queue that is part of a classic branch protection. */
async function hasQueue(api: RepositoryApi, { owner, name }: Settings, { number }: Pull): Promise<boolean> {
  const reply = await api.send('POST /graphql', {
    query: QUEUE_QUERY,
    variables: { owner: owner.login, name, number },
  });
  const { data, errors } = api.read(queueAnswer, reply);
  const pull = data?.repository?.pullRequest;
  if (pull) return pull.isMergeQueueEnabled;
  const said = errors.map(({ message }) => message).join(' ');
  // A server from before merge queues does not know the field.
  if (/isMergeQueueEnabled.*doesn't exist/.test(said)) return false;
  throw operationError(
    `${api.name} did not say whether it has a merge queue (${startOf(oneLine(said), 300)}). Try again later, or merge it there.`,
  );
}

async function allowedMethods(api: RepositoryApi, pull: Pull, settings: Settings, rules: Rules): Promise<Method[]> {
  const path = `${REPO}/branches/{branch}/protection` as const;
  const protection = await api.find(protectionSchema, path, { branch: pull.base.ref }, [403, 404]);
  const isLinear =
    protection?.required_linear_history?.enabled || rules.some(({ type }) => type === 'required_linear_history');
  const isOn = {
    squash: settings.allow_squash_merge,
    merge: settings.allow_merge_commit && !isLinear,
    rebase: settings.allow_rebase_merge,
  };
  return (['squash', 'merge', 'rebase'] as const).filter(
    (method) =>
      isOn[method] && rules.every(({ parameters }) => parameters?.allowed_merge_methods?.includes(method) ?? true),
  );
}
