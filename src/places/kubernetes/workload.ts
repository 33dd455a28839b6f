// What Muster asks of a cluster for one agent.
import { createHash } from 'node:crypto';
import type { ClusterEntry } from '../../settings/settings.ts';

export const CONTAINER = 'agent';
export const TEMPLATE_MARK = 'muster/template';
const HOME = '/home/agent';
const SECRETS = '/run/muster/secrets';
const USER = 1000;

export const podNameOf = (name: string): string => `${name}-0`;
export const volumeNameOf = (name: string): string => `home-${name}-0`;

/** A StatefulSet of one, since its controller starts no second pod while the first may still run. */
export function workloadOf(name: string, { image, cpu, memory, storage, env_from_secret: secret }: ClusterEntry) {
  const labels = { 'app.kubernetes.io/managed-by': 'muster', 'app.kubernetes.io/instance': name };
  const resources = { cpu: String(cpu), memory };
  const spec = {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    // The pod's own first process then collects those that tmux and sshd leave behind.
    shareProcessNamespace: true,
    terminationGracePeriodSeconds: 10,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      fsGroup: USER,
      fsGroupChangePolicy: 'OnRootMismatch',
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [
      {
        name: CONTAINER,
        image,
        command: ['sleep', 'infinity'],
        env: [{ name: 'HOME', value: HOME }, ...(secret ? [{ name: 'MUSTER_SECRETS', value: SECRETS }] : [])],
        resources: { requests: resources, limits: resources },
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        volumeMounts: [
          { name: 'home', mountPath: HOME },
          ...(secret ? [{ name: 'secrets', mountPath: SECRETS, readOnly: true }] : []),
        ],
      },
    ],
    // As files, since Muster reads a machine's variables, and must not read these.
    volumes: secret ? [{ name: 'secrets', secret: { secretName: secret } }] : [],
  };
  const annotations = { [TEMPLATE_MARK]: createHash('sha256').update(JSON.stringify(spec)).digest('hex').slice(0, 12) };
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name, labels },
    spec: {
      replicas: 1,
      serviceName: name,
      selector: { matchLabels: labels },
      // A change in config.json reaches an agent's next pod, and does not end the one that it is working in.
      updateStrategy: { type: 'OnDelete' },
      podManagementPolicy: 'Parallel',
      template: { metadata: { labels, annotations }, spec },
      volumeClaimTemplates: [
        {
          metadata: { name: 'home', labels },
          spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
        },
      ],
    },
  };
}
