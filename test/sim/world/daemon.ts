import { BrokenSettings, isDiskFull, Unreachable } from '../../../src/core/passing-errors.ts';
import { createContext } from '../../../src/engine/context.ts';
import { Engine } from '../../../src/engine/engine.ts';
import { programLink } from '../../../src/engine/program-link.ts';
import { invoke } from '../../../src/operations/pipeline.ts';
import { useTeamTool } from '../../../src/operations/team-tools.ts';
import { answerBridge, refusal } from '../../../src/programs/claude/bridge-routes.ts';
import { CLAUDE_RULES } from '../../../src/programs/claude/rules.ts';
import { openStore } from '../../../src/store/store.ts';
import { Link } from './link.ts';
import { siteOver } from './site.ts';
import { never } from './time.ts';

export const LAUNCHES_AT_ONCE = 2;

/** One life of the daemon: the real store, engine and operations, with the world's adapters plugged in. */
export class Daemon {
  isAlive = true;
  /** By host name, and null for this machine. */
  links = new Map();
  #announceDeath;
  died = new Promise((resolve) => (this.#announceDeath = resolve));

  constructor(world) {
    this.world = world;
    const isAlive = () => this.isAlive;
    const context = createContext({
      store: openStore('muster.db', { now: world.time.now, connect: () => world.disk.connect(isAlive) }),
      clock: world.time.clockFor(isAlive),
      uuid: world.random.uuid,
      rules: CLAUDE_RULES,
      log: (event, error) => this.isAlive && world.log(event, error),
      settings: settingsOf(world),
      local: siteOver(this.#linkTo(world.local)),
      forges: () => world.forge.portOver(this.links.get(null)),
      desktop: world.desktop.portOver(this.links.get(null)),
    });
    const connector = { connect: (name) => this.#connect(name), forget: (name) => this.links.get(name)?.cut() };
    const unavailable = () => Promise.reject(new Error('A simulated daemon has no dashboard and no doctor'));
    this.team = {
      ...context,
      engine: new Engine(context, { connector, launchesAtOnce: LAUNCHES_AT_ONCE }),
      daemon: { builtAt: 0, openDashboard: unavailable, checkItself: unavailable },
    };
    this.ready = this.team.engine.start();
  }

  kill() {
    this.isAlive = false;
    for (const link of this.links.values()) link.cut();
    this.#announceDeath();
  }

  /** Undefined if the daemon dies before it has answered. */
  async invoke(invocation) {
    const work = this.ready.then(() => (this.isAlive ? invoke(this.team, invocation) : never()));
    const outcome = await Promise.race([work, this.died]);
    return this.isAlive ? JSON.parse(JSON.stringify(outcome)) : undefined;
  }

  async serveProgram(host, route, body, signal) {
    const link = programLink(this.team, host, (agent, call) => useTeamTool(this.team, agent, call));
    const reply = await answerBridge(link, route, body, signal).catch((error) => {
      if (!isDiskFull(error)) this.team.log('A bridge request failed', error);
      return refusal(500, 'Try again');
    });
    return this.isAlive ? reply : never();
  }

  #linkTo(host) {
    const link = new Link(this.world, this, host);
    this.links.set(host.name, link);
    return link;
  }

  async #connect(name) {
    const { time, random, hosts, settings } = this.world;
    await time.sleep(20 + random.delay(500));
    if (!this.isAlive) await never();
    if (!settings.hosts[name]) throw new Unreachable(name, 'it is no longer among the hosts in config.json.');
    if (!hosts.get(name)?.isReachable) throw new Unreachable(name, 'Connection refused.');
    const link = this.#linkTo(hosts.get(name));
    return { site: siteOver(link), lost: link.lost };
  }
}

function settingsOf(world) {
  const current = () => {
    if (world.areSettingsBroken) throw new BrokenSettings('config.json is not valid JSON.');
    return world.settings;
  };
  return { current, lastGood: () => world.settings, warning: () => null, readPrompt: async () => current() && null };
}
