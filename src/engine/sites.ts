import { runOf, type Agent } from '../core/agent/agent.ts';
import { Unreachable } from '../core/passing-errors.ts';
import { hostName, podOf } from '../core/placement.ts';
import type { Clock } from '../ports/clock.ts';
import type { Program } from '../ports/program.ts';
import type { SettingsSource } from '../ports/settings.ts';
import type { Site } from '../ports/site.ts';

/** An agent or a session. Its host is null for this machine. */
export interface Located {
  host: string | null;
}

type Link = { site: Site; upSince: number } | { whyDown: Unreachable };

export interface Machines {
  /** Like `sites.at`, but tries to connect first, which starts a pod. */
  reach(located: Located): Promise<Site>;
  /** Removes the agent's pod and its volume, if it has them. */
  discard(located: Located): Promise<void>;
}

/** This machine, and the state of the link to each other host. */
export class Sites {
  readonly #links = new Map<string, Link>();
  /** `HostLinks` puts itself here, for the steps that need a machine which may be off. */
  machines!: Machines;

  constructor(
    readonly local: Site,
    private readonly clock: Clock,
    private readonly settings: SettingsSource,
  ) {}

  /** Throws `Unreachable` while the host's link is down. */
  at({ host }: Located): Site {
    if (host === null) return this.local;
    const link = this.#link(host);
    if ('site' in link) return link.site;
    throw link.whyDown;
  }

  /** The program of the agent's run, or else of its next one. Throws as `at` does. */
  programOf(agent: Agent): Program {
    const { program, alternatives } = this.at(agent);
    const name = (runOf(agent) ?? agent).program;
    const found = name ? alternatives[name] : program;
    if (!found) throw new Error(`There is no program ${name}`);
    return found;
  }

  whyDown({ host }: Located): Unreachable | null {
    const link = host === null ? null : this.#link(host);
    return link && 'whyDown' in link ? link.whyDown : null;
  }

  isUp(located: Located): boolean {
    return this.whyDown(located) === null;
  }

  /** Zero while the link is down. */
  upForMs({ host }: Located): number {
    if (host === null) return Infinity;
    const link = this.#link(host);
    return 'site' in link ? this.clock.now() - link.upSince : 0;
  }

  /** The user has taken the host out of config.json, so no link to it will be made again. */
  isRemoved({ host }: Located): boolean {
    if (host === null || this.isUp({ host })) return false;
    const { hosts, clusters } = this.settings.lastGood();
    return !Object.hasOwn(podOf(host) ? clusters : hosts, hostName(host));
  }

  markUp(host: string, site: Site): void {
    this.#links.set(host, { site, upSince: this.clock.now() });
  }

  markDown(host: string, whyDown: Unreachable): void {
    this.#links.set(host, { whyDown });
  }

  forget(host: string): void {
    this.#links.delete(host);
  }

  #link(host: string): Link {
    return (
      this.#links.get(host) ?? {
        whyDown: new Unreachable(host, podOf(host) ? 'its pod is not up yet.' : 'Muster is connecting to it.'),
      }
    );
  }
}
