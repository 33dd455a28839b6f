// A cluster for tests: the real control plane, with stand-in nodes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { findKubernetes } from '../../scripts/bootstrap/kubernetes.mjs';
import { startControlPlane } from './control-plane.ts';
import { CHECKOUT, writeFile } from './files.ts';
import { IMAGE, startNodes } from './stand-in-nodes.ts';

export const NODES = ['north', 'south'];
export const SECRET_VALUE = 'only-for-the-pods';

/** Muster has just the role that the docs give, in a namespace that enforces Pod Security `restricted`. */
export async function prepareNamespace({ api }, name) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await api('POST', '/api/v1/namespaces', { metadata: { name, labels } });
  const rbac = `/apis/rbac.authorization.k8s.io/v1/namespaces/${name}`;
  await api('POST', `${rbac}/roles`, parse(readFileSync(join(CHECKOUT, 'docs/kubernetes/rbac.yaml'), 'utf8')));
  await api('POST', `${rbac}/rolebindings`, {
    metadata: { name: 'muster' },
    roleRef: { kind: 'Role', name: 'muster', apiGroup: 'rbac.authorization.k8s.io' },
    subjects: [{ kind: 'User', name: 'muster', apiGroup: 'rbac.authorization.k8s.io' }],
  });
  const secret = { metadata: { name: 'model' }, stringData: { FROM_SECRET: SECRET_VALUE } };
  await api('POST', `/api/v1/namespaces/${name}/secrets`, secret);
}

/** One namespace, with the options of a rig whose user has it as the cluster "k8s". `folder` has kubectl. */
export function viewOf(api, given, { kubeconfig, folder }) {
  const entry = { cpu: '100m', env_from_secret: 'model', ...given };
  const { namespace } = entry;
  const list = async (kind, group = 'api/v1') => (await api('GET', `/${group}/namespaces/${namespace}/${kind}`)).items;
  return {
    entry,
    list,
    rigOptions: { env: { KUBECONFIG: kubeconfig }, path: [folder], settings: { clusters: { k8s: entry } } },
    leftovers: async () =>
      [await list('statefulsets', 'apis/apps/v1'), await list('pods'), await list('persistentvolumeclaims')]
        .flat()
        .map(({ metadata }) => metadata.name),
    evict: (name) =>
      api('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { name },
      }),
  };
}

export async function startCluster() {
  const plane = await startControlPlane();
  const nodes = await startNodes(plane, NODES);
  const { api } = plane;
  let count = 0;
  return {
    ...plane,
    nodes,
    async stop() {
      await nodes.stop();
      await plane.stop();
      if (nodes.failures.length > 0) throw nodes.failures[0];
    },
    async namespace(more = {}) {
      const namespace = `agents-${++count}`;
      await prepareNamespace(plane, namespace);
      const config = join(plane.root, `${namespace}.kubeconfig`);
      const logIn = (token = plane.tokens.muster) => writeFile(config, plane.kubeconfig(token));
      logIn();
      const entry = { context: 'test/loopback', namespace, image: IMAGE, ...more };
      return { ...viewOf(api, entry, { kubeconfig: config, folder: findKubernetes() }), logIn };
    },
    cordon: (node, unschedulable = true) => api('PATCH', `/api/v1/nodes/${node}`, { spec: { unschedulable } }),
  };
}

export const podNameOf = ({ agent_id }) => `${agent_id.replace('agent_', 'muster-')}-0`;
