import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { operationError } from '../../core/errors.ts';
import type { ClusterEntry } from '../../settings/settings.ts';
import type { ClusterApi } from './api.ts';
import { podSchema, said, stateOf } from './pod-state.ts';
import { sshdCommand, tunnelOver, type Tunnel } from './tunnel.ts';
import { CONTAINER, podNameOf, TEMPLATE_MARK, volumeNameOf, workloadOf } from './workload.ts';

/** After this long on its way up, the pod's state is worth telling. */
const PATIENCE_MS = 15_000;
const LOOK_MS = 250;

const workloadSchema = z.object({
  spec: z.object({
    replicas: z.number(),
    template: z.object({ metadata: z.object({ annotations: z.record(z.string(), z.string()).default({}) }) }),
  }),
});
const eventsSchema = z.object({ items: z.array(z.object({ message: z.string().default('') })) });

/** One agent's workload in a cluster. Each method is safe to repeat. */
export class AgentPod {
  /** Why the processes that it had are gone, as far as that was seen. */
  loss: string | null = null;
  readonly #core: string;
  readonly #workloads: string;

  constructor(
    private readonly api: ClusterApi,
    namespace: string,
    private readonly name: string,
  ) {
    this.#core = `/api/v1/namespaces/${namespace}`;
    this.#workloads = `/apis/apps/v1/namespaces/${namespace}/statefulsets`;
  }

  /** Asks for the pod, and throws what it is waiting for unless it runs soon. */
  async start(entry: ClusterEntry): Promise<void> {
    const wanted = workloadOf(this.name, entry);
    const { template } = wanted.spec;
    const mark = template.metadata.annotations[TEMPLATE_MARK];
    const found = workloadSchema.nullable().parse(await this.api.call('GET', `${this.#workloads}/${this.name}`));
    if (!found) await this.api.call('POST', this.#workloads, wanted);
    let isAsked =
      !found || (found.spec.replicas === 1 && found.spec.template.metadata.annotations[TEMPLATE_MARK] === mark);
    for (const until = Date.now() + PATIENCE_MS; ; await sleep(LOOK_MS)) {
      const pod = podSchema.nullable().parse(await this.api.call('GET', this.#podPath));
      const { type, why, loss } = stateOf(pod);
      this.loss = loss ?? this.loss;
      // A pod that never ran with its earlier settings would keep the mended ones from being tried.
      const hasRun = pod?.status.containerStatuses.some(({ state }) => state.running);
      const isOutdated = pod !== null && !hasRun && pod.metadata.annotations[TEMPLATE_MARK] !== mark;
      if (isOutdated ? !pod.metadata.deletionTimestamp : !isAsked)
        await this.#change({ replicas: isOutdated ? 0 : 1, template });
      isAsked = !isOutdated;
      if (type === 'running') return;
      if (type === 'held' && !isOutdated) throw operationError(why);
      // The warnings of a pod that is going are about its past.
      if (Date.now() > until && pod?.metadata.deletionTimestamp) throw operationError(`${why}.`);
      if (Date.now() > until)
        throw operationError(why.replace(/\.$/, '') + said(await this.#lastWarning(pod !== null)));
    }
  }

  async open(publicKey: string): Promise<Tunnel> {
    return tunnelOver(await this.api.exec(this.#podPath, CONTAINER, sshdCommand(publicKey)));
  }

  /** The volume stays. */
  async stop(): Promise<void> {
    await this.#change({ replicas: 0 });
  }

  async remove(): Promise<void> {
    await this.api.call('DELETE', `${this.#workloads}/${this.name}`);
    await this.api.call('DELETE', `${this.#core}/persistentvolumeclaims/${volumeNameOf(this.name)}`);
  }

  get #podPath(): string {
    return `${this.#core}/pods/${podNameOf(this.name)}`;
  }

  #change(spec: object): Promise<unknown> {
    return this.api.call('PATCH', `${this.#workloads}/${this.name}`, { spec });
  }

  /** A quota, or a Secret that is missing, shows nowhere else. */
  async #lastWarning(hasPod: boolean): Promise<string> {
    const about = `type=Warning,involvedObject.name=${hasPod ? podNameOf(this.name) : this.name}`;
    const events = await this.api.call('GET', `${this.#core}/events?fieldSelector=${encodeURIComponent(about)}`);
    return eventsSchema.safeParse(events).data?.items.at(-1)?.message ?? '';
  }
}
