import { Claude } from './claude.ts';
import { Forge } from './forge.ts';
import { Repository } from './repository.ts';

export const PROJECT = '/home/project';
export const GRACE_MS = 3000;

/** A machine with its terminals and files. All of it outlasts any daemon. */
export class Host {
  isReachable = true;
  trustsProject = true;
  /** What ending a running process fails with, if anything. */
  stopError = null;
  /** By agent id. A terminal is the Claude Code that last ran in it, with its `exit` once it has ended. */
  terminals = new Map();
  launchFiles = new Map();
  labels = new Map();
  /** By path: the prompts of a conversation. */
  transcripts = new Map();
  /** The shell commands that agents have run. */
  commands = [];
  /** The ids of agents that have a detached child which ignores SIGTERM. */
  strays = new Set();
  folders = new Set([PROJECT]);
  files = new Map();
  repository = new Repository();
  /** The folders in which a check's set-up has run. */
  setups = [];
  /** By owner: what ends its running check. */
  checks = new Map();
  checkMs = () => 50 + this.world.random.delay(4000);
  /** Gives the outcome of a session's check, or a promise of it. */
  judge = (_order) => ({ passed: true, log: '' });

  constructor(world, name) {
    Object.assign(this, { world, name, forge: new Forge(world, this.repository) });
  }

  running(id) {
    const claude = this.terminals.get(id);
    return claude?.exit === null ? claude : undefined;
  }

  start(id, runId) {
    const launch = this.launchFiles.get(id)?.launch;
    if (launch?.runId !== runId) throw new Error(`The launch files of ${id} are not those of run ${runId}`);
    const claude = new Claude(this.world, this, launch);
    this.world.emit('started', { claude, replaces: this.running(id) });
    this.running(id)?.kill();
    this.terminals.set(id, claude);
    void claude.boot();
    return claude;
  }

  async stop(id) {
    const { time, random } = this.world;
    const claude = this.running(id);
    if (!claude) return { wasForced: false };
    if (this.stopError) throw this.stopError;
    const wasForced = claude.isFrozen;
    await (wasForced ? time.sleep(GRACE_MS) : claude.leave({ byPerson: false }));
    claude.kill();
    await time.sleep(random.delay(200));
    return { wasForced };
  }

  closeTerminal(id) {
    this.running(id)?.kill();
    this.terminals.delete(id);
    this.world.desktop.closeTabsOf(id);
  }

  reboot() {
    for (const id of this.terminals.keys()) this.closeTerminal(id);
    this.world.emit('rebooted', { host: this });
  }

  async check(order) {
    const { world, repository, checks } = this;
    const { owner, folder } = order;
    checks.get(owner)?.();
    const checked = repository.checkouts.get(folder);
    const ended = new Promise((end) =>
      checks.set(owner, () => end({ passed: false, log: '(check_command exited with code 143)' })),
    );
    const result = await Promise.race([ended, world.time.sleep(this.checkMs()).then(() => this.judge(order))]);
    if (checked) world.emit('checked', { tree: repository.treeOf(checked), ...result });
    return result;
  }
}
