import * as z from 'zod';
import { operationError } from '../core/errors.ts';
import type { Machine } from '../host/machine.ts';
import type { Diagnosis } from '../operations/team.ts';
import { ClusterApi } from '../places/kubernetes/api.ts';
import { workloadOf } from '../places/kubernetes/workload.ts';
import type { ClusterEntry } from '../settings/settings.ts';
import { runChecks } from './machine-checks.ts';

/** As in docs/kubernetes/rbac.yaml. */
const NEEDED = [
  { group: 'apps', resource: 'statefulsets', verbs: ['get', 'create', 'patch', 'delete'] },
  { resource: 'pods', verbs: ['get'] },
  { resource: 'pods', subresource: 'exec', verbs: ['get', 'create'] },
  { resource: 'persistentvolumeclaims', verbs: ['delete'] },
  { resource: 'events', verbs: ['list'] },
];

const review = z.object({ status: z.object({ allowed: z.boolean() }) });

/** It makes nothing in the cluster. */
export async function checkCluster(name: string, entry: ClusterEntry, local: Machine): Promise<Diagnosis[]> {
  const { context, namespace, env_from_secret: secret } = entry;
  const api = new ClusterApi(local, context);
  const lacking = async ({ verbs, ...target }: (typeof NEEDED)[number]) => {
    const answers = await Promise.all(
      verbs.map((verb) =>
        api.call('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', {
          spec: { resourceAttributes: { ...target, namespace, verb } },
        }),
      ),
    );
    const what = [target.resource, target.subresource].filter(Boolean).join('/');
    return verbs.filter((_, index) => !review.parse(answers[index]).status.allowed).map((verb) => `${verb} ${what}`);
  };
  const verdicts = await runChecks({
    async access() {
      const missing = (await Promise.all(NEEDED.map(lacking))).flat();
      if (missing.length === 0) return `context ${context}, namespace ${namespace}`;
      throw operationError(
        `In ${namespace} you may not ${missing.join(', ')}. Ask for the role in docs/kubernetes/rbac.yaml.`,
      );
    },
  });
  const more = {
    async workload() {
      await api.call(
        'POST',
        `/apis/apps/v1/namespaces/${namespace}/statefulsets?dryRun=All`,
        workloadOf('muster-doctor', entry),
      );
      return `accepted in a dry run. ${entry.image} is first pulled for an agent`;
    },
    credentials: () =>
      secret
        ? `from the Secret ${secret}, which Muster does not look at`
        : {
            warning:
              'There is no env_from_secret, so Claude Code in its pods is not logged in. See docs/kubernetes.md.',
          },
  };
  if (verdicts.every(({ result }) => result === 'ok')) verdicts.push(...(await runChecks(more)));
  await api.close();
  return verdicts.map((verdict) => ({ ...verdict, name: `${name}: ${verdict.name}` }));
}
