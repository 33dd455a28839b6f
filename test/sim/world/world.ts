import { EventEmitter } from 'node:events';
import { messageOf, MusterError } from '../../../src/core/errors.ts';
import { settingsSchema } from '../../../src/settings/settings.ts';
import { Daemon } from './daemon.ts';
import { Desktop } from './desktop.ts';
import { Disk } from './disk.ts';
import { Host } from './host.ts';
import { Random } from './random.ts';
import { Time } from './time.ts';

/** Chances from 0 to 1, and the longest delays. */
export const NO_FAULTS = { loss: 0, repeats: 0, badStarts: 0, latencyMs: 10, thinkingMs: 200 };

/** All that is outside the daemon. It announces what really happens, for whoever checks the daemon's account of it. */
export class World extends EventEmitter {
  time = new Time();
  disk = new Disk();
  desktop = new Desktop(this);
  local = new Host(this, null);
  box = new Host(this, 'box');
  hosts = new Map([this.local, this.box].map((host) => [host.name, host]));
  /** The forge that the daemon reaches. */
  forge = this.local.forge;
  faults = { ...NO_FAULTS };
  areSettingsBroken = false;
  /** What every launch fails with, if anything. */
  launchError = null;
  daemon = null;
  lastPid = 100;
  trace = [];
  /** Errors in the daemon that Muster does not expect. */
  defects = [];

  /** `model` has `answerTurn` and `answerErrand`, as the scripted model of the end-to-end tests does. */
  constructor(seed, model, settings = {}) {
    super();
    this.random = new Random(seed);
    this.model = model;
    this.configure(settings);
  }

  configure(settings) {
    this.settings = settingsSchema.parse({ tabs: 'iterm2', hosts: { box: { ssh: 'box' } }, ...settings });
  }

  note(text) {
    this.trace.push(`${(this.time.awake / 1000).toFixed(3).padStart(9)}  ${text}`);
  }

  log(event, error) {
    this.note(`daemon: ${event}${error ? `: ${messageOf(error)}` : ''}`);
    if (error && !(error instanceof MusterError)) this.defects.push(error);
  }

  startDaemon() {
    if (this.daemon) return this.daemon;
    this.note('a daemon starts');
    this.daemon = new Daemon(this);
    this.emit('daemon', this.daemon);
    return this.daemon;
  }

  killDaemon() {
    if (!this.daemon) return;
    this.note('the daemon dies');
    this.daemon.kill();
    this.daemon = null;
  }

  get claudes() {
    return [...this.hosts.values()].flatMap(({ terminals }) => [...terminals.values()].filter(({ exit }) => !exit));
  }

  claudeOf(agentId) {
    return this.claudes.find(({ launch }) => launch.agentId === agentId);
  }

  /** As the real client does, it starts a daemon if there is none, and sends the same call to the next if that one dies. */
  async call(operation, input, { caller = 'mcp', isBrief = false, signal = new AbortController().signal } = {}) {
    const invocation = {
      callId: this.random.uuid(),
      startedAt: this.time.now(),
      caller,
      isBrief,
      operation,
      input,
      signal,
    };
    for (;;) {
      await this.time.sleep(1 + this.random.delay(this.faults.latencyMs));
      const outcome = await this.startDaemon().invoke({ ...invocation, progress() {} });
      if (outcome) return outcome;
      await this.time.sleep(100);
    }
  }

  /** The link to the host "box" fails, and no new one can be made until `restoreLink`. */
  cutLink({ isFrozen = false } = {}) {
    this.box.isReachable = false;
    this.daemon?.links.get('box')?.[isFrozen ? 'freeze' : 'cut']();
  }

  restoreLink() {
    this.box.isReachable = true;
  }

  close() {
    this.killDaemon();
    this.disk.close();
  }
}
