// The user's own cluster, in place of the one that tests start. docs/testing.md says how to name it.
import { mkdtempSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findOnPath } from '../../scripts/bootstrap/commands.mjs';
import { findKubernetes } from '../../scripts/bootstrap/kubernetes.mjs';
import { localHost } from '../../src/host/local-host.ts';
import { Machine } from '../../src/host/machine.ts';
import { ClusterApi } from '../../src/places/kubernetes/api.ts';
import { prepareNamespace, viewOf } from './cluster.ts';

export const OWN_CLUSTER = process.env.MUSTER_TEST_CLUSTER && JSON.parse(process.env.MUSTER_TEST_CLUSTER);

export function ownCluster() {
  const { kubeconfig, ...given } = OWN_CLUSTER;
  const folder = findKubernetes() ?? dirname(findOnPath('kubectl'));
  const root = mkdtempSync('/tmp/muster-k8s-');
  const env = { HOME: root, KUBECONFIG: kubeconfig, PATH: `${folder}:/usr/bin:/bin`, SSH_AUTH_SOCK: '' };
  const client = new ClusterApi(new Machine(localHost, root, env), given.context);
  const api = (...request) => client.call(...request);
  return {
    stop: () => client.close().then(() => localHost.remove(root)),
    async namespace() {
      const namespace = `muster-test-${crypto.randomUUID().slice(0, 8)}`;
      await prepareNamespace({ api }, namespace);
      onTestFinished(() => api('DELETE', `/api/v1/namespaces/${namespace}`).then(() => {}));
      return viewOf(api, { ...given, namespace }, { kubeconfig, folder });
    },
  };
}

/** The scripted model listens on this machine's loopback, so each new link to a pod is given a way back to it. */
export function forwardModel({ state, model }) {
  const { port } = new URL(model.url);
  const forward = (name) =>
    localHost.run([
      'ssh',
      '-F',
      '/dev/null',
      '-S',
      join(state, name),
      '-O',
      'forward',
      '-R',
      `${port}:127.0.0.1:${port}`,
      'pod',
    ]);
  const timer = setInterval(
    () => readdirSync(state).forEach((name) => name.startsWith('s-') && void forward(name)),
    300,
  );
  onTestFinished(() => clearInterval(timer));
}
