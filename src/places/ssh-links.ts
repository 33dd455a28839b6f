import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Unreachable } from '../core/passing-errors.ts';
import type { Machine } from '../host/machine.ts';
import { endEarlierLinks, hasBridgeSocket, remoteMachine } from '../host/remote-machine.ts';
import { SshHost, type SshTarget } from '../host/ssh-host.ts';
import type { Place } from '../ports/place.ts';
import type { SettingsSource } from '../ports/settings.ts';
import type { Connection, Connector, Site } from '../ports/site.ts';
import { statePaths } from '../settings/paths.ts';
import { TmuxPlace } from './tmux-place.ts';

const SOCKET_CHECK_MS = 2000;

interface Options {
  local: Machine;
  settings: SettingsSource;
  /** Tells this Muster from another that uses the same host. */
  installationId: number;
  siteOn(machine: Machine, place: Place): Site;
  /** Has that host's programs served on a socket of this name in the state folder. */
  servePrograms(host: string, socketName: string): Promise<void>;
  stopServing?(host: string): void;
}

/** Links to other machines through the user's own OpenSSH. */
export class SshLinks implements Connector {
  readonly #links = new Map<string, { id: string; ssh: SshHost; current: Connection | null }>();

  constructor(private readonly options: Options) {}

  async connect(host: string): Promise<Connection> {
    const { options } = this;
    const target = options.settings.lastGood().hosts[host];
    if (!target) {
      const why = 'it is no longer among the hosts in config.json. Put it back, or delete its sessions with force.';
      throw new Unreachable(host, why);
    }
    return this.connectTo(host, target);
  }

  /** `loss` is for a machine that may have been replaced since the last connection. */
  async connectTo(host: string, target: SshTarget, loss?: string): Promise<Connection> {
    const { options } = this;
    const link = this.#link(host);
    const { id, ssh } = link;
    try {
      const { env } = await options.local.login({ maxAgeMs: Infinity });
      const { lost } = await ssh.connect(target, env, id);
      // Its home may have been emptied since the last connection, so it is prepared each time.
      const machine = await remoteMachine(ssh, id);
      await options.servePrograms(host, `b-${id}`);
      await ssh.forward(statePaths(machine.stateDir).bridgeSocket, `b-${id}`);
      await endEarlierLinks(ssh, id);
      let socketSeenAt = 0;
      // Only a new connection can bring back the socket on which the host's programs report.
      const checkLink = async () => {
        if (Date.now() - socketSeenAt < SOCKET_CHECK_MS) return;
        if (await hasBridgeSocket(machine)) socketSeenAt = Date.now();
        else if (link.current?.lost === lost) ssh.disconnect();
      };
      void lost.then(() => link.current?.lost === lost && (link.current = null));
      return (link.current = {
        site: options.siteOn(machine, new TmuxPlace(machine, checkLink, loss)),
        lost,
        idleMs: () => ssh.idleMs(),
      });
    } catch (error) {
      ssh.disconnect();
      throw error;
    }
  }

  forget(host: string): void {
    this.#links.get(host)?.ssh.disconnect();
    this.#links.delete(host);
    this.options.stopServing?.(host);
  }

  /** Ends each connection whose socket on this machine was deleted, so that a new one is made. */
  checkControlSockets(): void {
    for (const { id, ssh, current } of this.#links.values())
      if (current && !existsSync(join(this.options.local.stateDir, `s-${id}`))) ssh.disconnect();
  }

  #link(host: string) {
    let link = this.#links.get(host);
    if (!link) {
      const id = createHash('sha256').update(`${this.options.installationId}/${host}`).digest('hex').slice(0, 8);
      link = { id, ssh: new SshHost(host, this.options.local.stateDir, `s-${id}`), current: null };
      this.#links.set(host, link);
    }
    return link;
  }
}
