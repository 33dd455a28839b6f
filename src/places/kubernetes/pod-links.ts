import { join } from 'node:path';
import { operationError } from '../../core/errors.ts';
import { Unreachable } from '../../core/passing-errors.ts';
import { podOf, workloadName, type PodAddress } from '../../core/placement.ts';
import { complaintOf } from '../../host/host.ts';
import type { Machine } from '../../host/machine.ts';
import type { SettingsSource } from '../../ports/settings.ts';
import type { Connection, Connector } from '../../ports/site.ts';
import type { SshLinks } from '../ssh-links.ts';
import { ClusterApi } from './api.ts';
import { AgentPod } from './pod.ts';

const KEY = 'cluster-key';
const MAKE_KEY = `[ -s ${KEY} ] && [ -s ${KEY}.pub ] || { rm -f ${KEY}; ssh-keygen -q -t ed25519 -N '' -C muster -f ${KEY}; }; cat ${KEY}.pub`;

/** Links to agents' pods, which are ssh hosts once they run. Any other host it leaves to `ssh`. */
export class PodLinks implements Connector {
  readonly #apis = new Map<string, ClusterApi>();
  readonly #pods = new Map<string, AgentPod>();
  #readingKey: Promise<string> | null = null;

  constructor(
    private readonly ssh: SshLinks,
    private readonly local: Machine,
    private readonly settings: SettingsSource,
  ) {}

  async connect(host: string): Promise<Connection> {
    const address = podOf(host);
    if (!address) return this.ssh.connect(host);
    const entry = this.settings.lastGood().clusters[address.cluster];
    if (!entry)
      throw new Unreachable(
        host,
        'it is no longer among the clusters in config.json. Put it back, or delete its agents with force.',
      );
    const pod = this.#podAt(host, address);
    await pod.start(entry);
    const { user, hostKey, port, close } = await pod.open(await this.#publicKey());
    // Both paths start from the state folder. The key came through the cluster's own API, so it is known.
    const known = `h-${address.agentId}`;
    const options = [
      `UserKnownHostsFile=./${known}`,
      'GlobalKnownHostsFile=/dev/null',
      'IdentitiesOnly=yes',
      'IdentityAgent=none',
    ];
    const args = [
      '-F',
      '/dev/null',
      '-p',
      String(port),
      '-i',
      `./${KEY}`,
      ...options.flatMap((option) => ['-o', option]),
    ];
    try {
      await this.local.host.writeFiles({ [join(this.local.stateDir, known)]: `[127.0.0.1]:${port} ${hostKey}\n` });
      const target = { ssh: `${user}@127.0.0.1`, ssh_args: args, isShared: true };
      const connection = await this.ssh.connectTo(host, target, pod.loss ?? 'Its pod was replaced or restarted.');
      pod.loss = null;
      void connection.lost.then(close);
      return connection;
    } catch (error) {
      close();
      throw error;
    } finally {
      await this.local.host.remove(join(this.local.stateDir, known));
    }
  }

  forget(host: string): void {
    this.ssh.forget(host);
  }

  async release(host: string, { forGood }: { forGood: boolean }): Promise<void> {
    const address = podOf(host);
    if (!address) return;
    const pod = this.#podAt(host, address);
    await (forGood ? pod.remove() : pod.stop());
    this.#pods.delete(host);
  }

  #podAt(host: string, address: PodAddress): AgentPod {
    const { context, namespace, agentId } = address;
    const api = this.#apis.get(context) ?? new ClusterApi(this.local, context);
    this.#apis.set(context, api);
    // An agent's id is random, so the name is of nothing that anyone else has made.
    const pod = this.#pods.get(host) ?? new AgentPod(api, namespace, workloadName(agentId));
    this.#pods.set(host, pod);
    return pod;
  }

  /** It is looked for each time, since the state folder may have been deleted. */
  #publicKey(): Promise<string> {
    this.#readingKey ??= this.local.host
      .run(['/bin/sh', '-c', MAKE_KEY], { cwd: this.local.stateDir })
      .then((result) => {
        if (result.code !== 0) throw operationError(`ssh-keygen made no key: ${complaintOf(result)}`);
        return result.stdout.trim();
      })
      .finally(() => (this.#readingKey = null));
    return this.#readingKey;
  }
}
