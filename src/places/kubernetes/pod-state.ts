// A pod's state in Muster's words.
import * as z from 'zod';
import { oneLine, startOf } from '../../core/text.ts';
import { CONTAINER } from './workload.ts';

const detail = z.object({ reason: z.string().default(''), message: z.string().default('') });
const state = z.object({ running: z.object({}).optional(), waiting: detail.optional(), terminated: detail.optional() });

export const podSchema = z.object({
  metadata: z.object({
    deletionTimestamp: z.string().optional(),
    annotations: z.record(z.string(), z.string()).default({}),
  }),
  spec: z.object({ nodeName: z.string().optional() }),
  status: detail.extend({
    conditions: z.array(detail.extend({ type: z.string(), status: z.string() })).default([]),
    containerStatuses: z.array(z.object({ name: z.string(), state, lastState: state.prefault({}) })).default([]),
  }),
});

export type Pod = z.infer<typeof podSchema>;

export interface PodState {
  /** `coming` is the usual way up, and `held` needs room, a mended setting or the cluster's own action. */
  type: 'running' | 'coming' | 'held';
  why: string;
  /** Set if the processes that it had are gone or going, and this is the cause. */
  loss?: string;
}

/** What the cluster said, as the end of a sentence. */
export const said = (message: string): string =>
  message ? ` (${startOf(oneLine(message), 400).replace(/\.$/, '')}).` : '.';

/** Another container, such as a mesh's, can keep a pod from being ready on a node that is well. */
const SAID_BY_A_NODE = ['ContainersNotReady', 'ReadinessGatesNotReady'];
const IMAGE_TROUBLE = /^(ErrImage|ImagePull|InvalidImageName|RegistryUnavailable)/;
const OUT_OF_MEMORY =
  'Its pod ran out of memory. Raise memory for that cluster in config.json, then stop and resume it.';

export function stateOf(pod: Pod | null): PodState {
  if (!pod) return { type: 'coming', why: 'its pod has not been made yet' };
  const { metadata, spec, status } = pod;
  const condition = (type: string, value: string) =>
    status.conditions.find((each) => each.type === type && each.status === value);
  const container = status.containerStatuses.find(({ name }) => name === CONTAINER);
  const disruption = condition('DisruptionTarget', 'True') ?? (status.reason === 'Evicted' ? status : undefined);

  // A lost node's pods go on reading as running, and only the control plane's own conditions change.
  const unready = container?.state.running && !metadata.deletionTimestamp && condition('Ready', 'False');
  if (unready && !SAID_BY_A_NODE.includes(unready.reason)) return lostNode(spec.nodeName);
  if (disruption?.reason === 'DeletionByTaintManager') return lostNode(spec.nodeName);
  if (disruption)
    return {
      type: 'coming',
      why: 'its pod was evicted, and the next is not up yet',
      loss: `Its pod was evicted${said(disruption.message)}`,
    };
  if (metadata.deletionTimestamp) return { type: 'coming', why: 'its last pod is still ending' };

  const ended = container?.state.terminated ?? container?.lastState.terminated;
  const loss = ended?.reason === 'OOMKilled' ? OUT_OF_MEMORY : undefined;
  if (container?.state.running) return { type: 'running', why: '', loss };
  const waiting = container?.state.waiting;
  if (waiting && IMAGE_TROUBLE.test(waiting.reason))
    return {
      type: 'held',
      why: `its image cannot be pulled${said(waiting.message)} Correct image in config.json, or give the namespace access to it.`,
    };
  if (loss) return { type: 'held', why: 'its pod ran out of memory, and is being restarted.', loss };
  if (waiting && /Error$|BackOff$/.test(waiting.reason))
    return { type: 'held', why: `its container does not start${said(waiting.message || waiting.reason)}` };
  const unplaced = condition('PodScheduled', 'False');
  // Every new pod waits a moment for its volume.
  if (unplaced?.message.includes('PersistentVolumeClaim'))
    return { type: 'coming', why: 'its pod is waiting for its volume, which needs a default StorageClass' };
  if (unplaced) return { type: 'held', why: `its pod is waiting for room${said(unplaced.message)}` };
  return { type: 'coming', why: 'its pod is starting' };
}

const lostNode = (node = ''): PodState => ({
  type: 'held',
  why: `its node, ${node}, does not answer. It may still be working there, so it moves only once that node is back or has been removed from the cluster.`,
  loss: `Its node, ${node}, was lost.`,
});
