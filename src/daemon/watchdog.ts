import { openSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile } from '../client/build.ts';
import { WATCHDOG_SESSION } from '../client/protocol.ts';
import { runOf, type Agent } from '../core/agent/agent.ts';
import { isInTransition, willResume } from '../core/agent/state.ts';
import { Serial } from '../core/serial.ts';
import type { Records } from '../engine/context.ts';
import type { Machine } from '../host/machine.ts';
import { nodeProgram } from '../host/node-program.ts';

const RECHECK_MS = 60_000;

/**
 * The daemon holds the pipe open, so reading it ends the moment the daemon dies, with no polling. Opening it
 * for writing first keeps the open from blocking if the daemon is dead already.
 */
const SCRIPT = [
  'while [ -p "$1" ]',
  'do exec 3<>"$1" 4<"$1" 3>&-',
  'cat <&4',
  'exec 4<&-',
  'if [ -x "$3" ]; then node=$3; else node=node; fi',
  'MUSTER_HOME="$2" "$node" "$4" daemon start || sleep 2',
  'done',
].join('\n');

const needsDaemon = (agent: Agent): boolean => runOf(agent) !== null || isInTransition(agent) || willResume(agent);

/** While agents run, a shell on the private tmux server starts a new daemon if this one dies. */
export class Watchdog {
  readonly #turns = new Serial();
  readonly #pipe: string;
  /** Undefined until this daemon has either started one or seen that there is none. */
  #running: boolean | undefined;
  #dismissed = false;

  constructor(
    private readonly records: Records,
    private readonly machine: Machine,
  ) {
    this.#pipe = join(machine.stateDir, 'daemon.pipe');
  }

  async start(): Promise<void> {
    await this.machine.host.run(['mkfifo', '-m', '600', this.#pipe]);
    openSync(this.#pipe, 'r+');
    const { store, changes } = this.records;
    changes.subscribe((id) => {
      const agent = store.agents.get(id);
      if (!this.#running || !agent || !needsDaemon(agent)) this.#update();
    });
    setInterval(() => this.#update({ recheck: true }), RECHECK_MS).unref();
    this.#update();
  }

  /** For a daemon that leaves on purpose, and is to stay away. */
  dismiss(): Promise<void> {
    this.#dismissed = true;
    return this.#turns.run(undefined, () => this.#bringTo(false));
  }

  #update({ recheck = false } = {}): void {
    const update = async () => {
      if (recheck && this.#running)
        this.#running = (await (await this.machine.tmux()).panes()).get(WATCHDOG_SESSION)?.exit === null;
      await this.#bringTo(!this.#dismissed && this.records.store.agents.all().some(needsDaemon));
    };
    this.#turns
      .run(undefined, update)
      .catch((error: unknown) => this.records.log('The watchdog could not be set', error));
  }

  async #bringTo(wanted: boolean): Promise<void> {
    if (this.#running === wanted) return;
    const tmux = await this.machine.tmux();
    const command = [
      '/bin/sh',
      '-c',
      SCRIPT,
      'watchdog',
      this.#pipe,
      this.machine.stateDir,
      nodeProgram(),
      builtFile('muster.js'),
    ];
    // One that an earlier daemon left is replaced, since it would start that daemon's build.
    if (wanted) await tmux.start(WATCHDOG_SESSION, command, { reuse: false });
    else await tmux.kill(WATCHDOG_SESSION);
    this.#running = wanted;
  }
}
