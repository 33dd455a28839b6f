// An agent in a cluster has a machine of its own, which counts as a host. Its name says all that is needed to find it.
import type { AgentId } from './names.ts';

export interface PodAddress {
  cluster: string;
  agentId: AgentId;
  /** As they were when the agent was made, so that a change in config.json cannot lose its volume. */
  namespace: string;
  context: string;
}

export const podHost = ({ cluster, agentId, namespace, context }: PodAddress): string =>
  [cluster, agentId, namespace, context].join('/');

/** Null for this machine, and for a host that is reached by ssh alone. */
export function podOf(host: string | null): PodAddress | null {
  if (!host?.includes('/')) return null;
  const [cluster = '', agentId, namespace = '', ...context] = host.split('/');
  return { cluster, agentId: agentId as AgentId, namespace, context: context.join('/') };
}

export const workloadName = (agentId: AgentId): string => agentId.replace('agent_', 'muster-');

/** The name in config.json. */
export const hostName = (host: string): string => podOf(host)?.cluster ?? host;
