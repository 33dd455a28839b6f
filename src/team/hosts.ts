import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, validationError } from '../core/errors.ts';
import { nameKey, quoted } from '../core/names.ts';
import type { Machine } from '../host/machine.ts';
import { within, type Patience } from '../host/patience.ts';
import { endEarlierLinks, hasBridgeSocket, remoteMachine } from '../host/remote-machine.ts';
import { Unreachable } from '../host/ssh-errors.ts';
import { SshHost } from '../host/ssh-host.ts';
import { ClaudeRunner } from '../programs/claude/runner.ts';
import { statePaths } from '../settings/paths.ts';
import { claudeSettingsFor } from '../settings/settings.ts';
import { unlessDiskFull } from './full-disk.ts';
import { changeAgent } from './roster.ts';
import type { Team } from './team.ts';

const RETRY_MS = { first: 250, longest: 5000 };
/** A host that was reached for a session which was then not made is let go after this. */
const UNUSED_MS = 60_000;
const FIRST_CONTACT_MS = 1500;
const SOCKET_CHECK_MS = 2000;

interface Link {
  id: string;
  ssh: SshHost;
  runner: ClaudeRunner | null;
  upSince: number | null;
  whyDown: Error;
  /** What its agents' records should say. It is kept here too, since a full disk may keep it from them. */
  outOfReach?: string | null;
  attempt: Promise<ClaudeRunner> | null;
  caughtUp?: Promise<unknown>;
  socketSeenAt?: number;
}

/** Has a host's bridges served on a socket of that name in the state folder. */
export type BridgeServing = (host: string, socketName: string) => Promise<void>;

/** This machine, and the links to those that sessions are on. Each link fails and mends by itself. */
export class Hosts {
  readonly local: ClaudeRunner;
  readonly #links = new Map<string, Link>();
  readonly #firstContactBy = Date.now() + FIRST_CONTACT_MS;
  #serveBridges: BridgeServing = async () => {};

  constructor(
    private readonly team: Team,
    machine: Machine,
  ) {
    this.local = new ClaudeRunner(machine, () => team.settings.current());
  }

  start(serveBridges: BridgeServing): void {
    this.#serveBridges = serveBridges;
    for (const { host } of this.team.store.sessions.all()) {
      if (!host) continue;
      this.#mark(host, this.#link(host).whyDown.message);
      void this.#keepUp(host);
    }
  }

  /** Gives a new daemon's first connections a moment, so that its first status is not all UNKNOWN. */
  async firstContact(patience: Patience): Promise<void> {
    const { store, changes } = this.team;
    if (Date.now() >= this.#firstContactBy) return;
    const remote = store.agents.all().flatMap(({ id, host }) => (host ? id : []));
    const isMade = () => remote.every((id) => !store.agents.get(id)?.outOfReach);
    await changes.until(remote, isMade, within(patience, this.#firstContactBy - Date.now()));
  }

  /** Throws Unreachable while the host's link is down. */
  runner({ host }: { host: string | null }): ClaudeRunner {
    if (host === null) return this.local;
    const link = this.#link(host);
    if (link.upSince === null || !link.runner) throw link.whyDown;
    return link.runner;
  }

  /** Like `runner`, but tries to connect first. */
  async reach({ host }: { host: string | null }): Promise<ClaudeRunner> {
    if (host === null || this.#link(host).upSince !== null) return this.runner({ host });
    setTimeout(() => this.letGoIfUnused({ host }), UNUSED_MS).unref();
    return this.#connect(host);
  }

  /** Like `reach`, and then gives the agents of a host that has just been reached their time to report. */
  async hearFrom({ host }: { host: string | null }): Promise<void> {
    await this.reach({ host });
    if (host !== null) await this.#link(host).caughtUp;
  }

  /** How long the link has been up, or null if it is down. */
  upFor({ host }: { host: string | null }): number | null {
    const since = host === null ? 0 : this.#link(host).upSince;
    return since === null ? null : Date.now() - since;
  }

  /** The configured name that a caller means. A caller cannot add a host. */
  named(text: string): string {
    const names = Object.keys(this.team.settings.current().hosts);
    const name = names.find((known) => nameKey(known) === nameKey(text));
    if (name) return name;
    const known = names.length > 0 ? `The hosts are: ${names.join(', ')}.` : 'None is set up.';
    throw validationError(`There is no host ${quoted(text)}. ${known} Only the user can add one, in config.json.`);
  }

  isRemoved({ host }: { host: string | null }): boolean {
    return host !== null && !Object.hasOwn(this.team.settings.lastGood().hosts, host) && this.upFor({ host }) === null;
  }

  letGoIfUnused({ host }: { host: string | null }): void {
    if (host === null || this.#isInUse(host)) return;
    this.#link(host).ssh.disconnect();
    // The next session there connects afresh, with the settings as they are then.
    this.#links.delete(host);
  }

  /** Ends each connection whose socket on this machine was deleted, so that a new one is made. */
  checkControlSockets(): void {
    for (const { id, ssh, upSince } of this.#links.values())
      if (upSince !== null && !existsSync(join(this.local.machine.stateDir, `s-${id}`))) ssh.disconnect();
  }

  /** Ends the connection if the bridges' socket on that host was deleted, so that a new one is made. */
  async checkBridgeSocket(host: string): Promise<void> {
    const link = this.#link(host);
    if (Date.now() - (link.socketSeenAt ?? 0) < SOCKET_CHECK_MS) return;
    const { upSince } = link;
    if (await hasBridgeSocket(this.runner({ host }).machine)) link.socketSeenAt = Date.now();
    else if (link.upSince === upSince) link.ssh.disconnect();
  }

  /** Stores what could not be stored while the disk was full. */
  recordContact(): void {
    for (const [host, { outOfReach }] of this.#links) if (outOfReach !== undefined) this.#mark(host, outOfReach);
  }

  #link(host: string): Link {
    let link = this.#links.get(host);
    if (!link) {
      const id = createHash('sha256').update(`${this.team.store.installationId()}/${host}`).digest('hex').slice(0, 8);
      const ssh = new SshHost(host, this.local.machine.stateDir, `s-${id}`);
      const whyDown = new Unreachable(host, 'Muster is connecting to it.');
      link = { id, ssh, runner: null, upSince: null, whyDown, attempt: null };
      this.#links.set(host, link);
    }
    return link;
  }

  #connect(host: string): Promise<ClaudeRunner> {
    const link = this.#link(host);
    link.attempt ??= this.#establish(host, link)
      .catch((error: unknown) => {
        link.ssh.disconnect();
        throw this.#goDown(host, error instanceof Unreachable ? error : new Unreachable(host, messageOf(error)));
      })
      .finally(() => (link.attempt = null));
    return link.attempt;
  }

  async #establish(host: string, link: Link): Promise<ClaudeRunner> {
    const { settings, supervisor, log } = this.team;
    const target = settings.lastGood().hosts[host];
    if (!target)
      throw new Unreachable(
        host,
        'it is no longer among the hosts in config.json. Put it back, or delete its sessions with force.',
      );
    const { env } = await this.local.machine.login({ maxAgeMs: Infinity });
    const { lost } = await link.ssh.connect(target, env, link.id);
    // Its home may have been emptied since the last connection, so it is prepared each time.
    link.runner = new ClaudeRunner(await remoteMachine(link.ssh, link.id), () =>
      claudeSettingsFor(settings.current(), host),
    );
    await this.#serveBridges(host, `b-${link.id}`);
    await link.ssh.forward(statePaths(link.runner.machine.stateDir).bridgeSocket, `b-${link.id}`);
    await endEarlierLinks(link.ssh, link.id);
    const upSince = (link.upSince = Date.now());
    log(`Host ${host} is connected`);
    void lost.then((error) => {
      if (this.#links.get(host) !== link) return;
      this.#goDown(host, error);
      void this.#keepUp(host);
    });
    // Its agents stay UNKNOWN until what they did meanwhile has been heard.
    link.caughtUp = supervisor.catchUp(host).then(() => link.upSince === upSince && this.#mark(host, null));
    return link.runner;
  }

  #goDown(host: string, why: Unreachable): Unreachable {
    const link = this.#link(host);
    if (why.message !== link.whyDown.message || link.upSince !== null) this.team.log(why.message);
    Object.assign(link, { upSince: null, whyDown: why });
    this.#mark(host, why.message);
    return why;
  }

  async #keepUp(host: string): Promise<void> {
    for (
      let pause = RETRY_MS.first;
      this.#isInUse(host) && this.upFor({ host }) === null;
      pause = Math.min(pause * 2, RETRY_MS.longest)
    ) {
      await this.#connect(host).catch(() => sleep(pause, undefined, { ref: false }));
    }
  }

  #isInUse(host: string): boolean {
    return this.team.store.sessions.all().some((session) => session.host === host);
  }

  #mark(host: string, outOfReach: string | null): void {
    this.#link(host).outOfReach = outOfReach;
    for (const agent of this.team.store.agents.all()) {
      if (agent.host === host && agent.outOfReach !== outOfReach)
        unlessDiskFull(() => changeAgent(this.team, agent.id, (current) => (current.outOfReach = outOfReach)));
    }
  }
}
