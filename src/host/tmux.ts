import { join } from 'node:path';
import { operationError } from '../core/errors.ts';
import { Serial } from '../core/serial.ts';
import type { Sighting } from '../ports/place.ts';
import { complaintOf, type Environment, type Host, type RunResult } from './host.ts';
import { poll } from './poll.ts';
import { keepClient } from './tmux-client.ts';
import { TMUX_CONFIG } from './tmux-config.ts';
import { askForSocket, findServers } from './tmux-server.ts';

const NO_SERVER =
  /no server running|error connecting to .*\((No such file|Connection refused)|server exited|lost server/;
/** A server says the first when it is on its way out, but also to a client of another version. */
const HUNG_UP = /server exited|lost server|version mismatch|too old for client/;
const NOT_INSTALLED = 127;
const ANSWER_MS = 5000;
const ASK_AGAIN_MS = 1000;
const NO_SESSION = /can't find (session|pane|window)|no such session|no current target/;
const PANE_FORMAT =
  '#{session_name} #{pane_pid} #{pane_dead} #{pane_dead_status} #{pane_dead_signal} #{cursor_x},#{cursor_y} #{session_attached}';

/** Without the `=`, tmux matches a name by its prefix. */
const paneOf = (name: string): string => `=${name}:`;

/** Muster's own tmux server. Names and arguments are ours alone; callers' text goes in files. */
export class Tmux {
  readonly #socket: string;
  readonly #config: string;
  /** The server ends with its last session, so sessions come and go one at a time. */
  readonly #sessionChanges = new Serial();
  readonly #keptClient: string;
  /** The program that terminals attach with. */
  #client: string;
  #isCreating = false;
  #askedForSocketAt = 0;

  constructor(
    private readonly host: Host,
    private readonly program: string,
    stateDir: string,
    private readonly env: Environment,
  ) {
    this.#socket = join(stateDir, 'tmux.sock');
    this.#config = join(stateDir, 'tmux.conf');
    this.#keptClient = join(stateDir, 'bin', 'tmux');
    this.#client = program;
  }

  attachCommand(name: string): string[] {
    return [this.#client, '-u', '-S', this.#socket, 'attach-session', '-t', `=${name}`];
  }

  /** Has `attachCommand` use a program of the running server's version. Gives a warning if there is none. */
  async keepClient(): Promise<string | null> {
    const result = await this.#run('display-message', '-p', '#{pid} #{version}');
    if (isAbsent(result)) return null;
    const [, pid = '', version = ''] = /^(\d+) (.*)/.exec(outputOf(result, 'give its version')) ?? [];
    const programs = { kept: this.#keptClient, installed: this.program, env: this.env };
    const problem = await keepClient(this.host, programs, { pid, version });
    this.#client = this.#keptClient;
    return problem;
  }

  /** Runs the command in the named session, in place of whatever ran there, and returns its process id. */
  start(name: string, command: readonly string[], { reuse }: { reuse: boolean }): Promise<number> {
    return this.#sessionChanges.run(undefined, async () => {
      // This also brings back a socket that was deleted. Without it, tmux would start a second server.
      const hasServer = (await this.#run('list-sessions', '-F', '#{session_name}')).stdout !== '';
      if (!hasServer) await this.host.writeFiles({ [this.#config]: TMUX_CONFIG });
      const printPid = [';', 'display-message', '-p', '-t', paneOf(name), '#{pane_pid}'];
      const create = () => {
        this.#isCreating = true;
        const created = this.#run('new-session', '-d', '-s', name, '-c', '/', ...command, ...printPid);
        return created.finally(() => (this.#isCreating = false));
      };
      const respawn = () =>
        this.#run(
          'clear-history',
          '-t',
          paneOf(name),
          ';',
          'respawn-pane',
          '-k',
          '-t',
          paneOf(name),
          ...command,
          ...printPid,
        );
      let result = await (reuse ? respawn() : create());
      if (result.stderr.includes('duplicate session')) result = await respawn();
      else if (isAbsent(result)) result = await create();
      // A server that was on its way out takes the connection and then drops it.
      if (isAbsent(result)) result = await create();
      const pid = Number(outputOf(result, 'start a session'));
      // The session runs, so this must not fail its start. The installed program attaches until it is upgraded.
      if (!hasServer || this.#client === this.program)
        await this.keepClient().catch(() => (this.#client = this.program));
      return pid;
    });
  }

  async kill(name: string): Promise<void> {
    const result = await this.#sessionChanges.run(undefined, () => this.#run('kill-session', '-t', `=${name}`));
    if (!isAbsent(result)) outputOf(result, 'close a session');
  }

  async panes(): Promise<Map<string, Sighting>> {
    const panes = await this.#listPanes();
    // tmux can miss the signal that tells how a program ended. The end of any other child makes it look again.
    if (![...panes.values()].some(({ exit }) => exit && exit.code === null && exit.signal === null)) return panes;
    await this.#run('run-shell', 'true');
    return this.#listPanes();
  }

  /** Null if the session is gone. */
  async screen(name: string, { history = 0, colours = false } = {}): Promise<string | null> {
    const style = colours ? '-e' : '-J';
    const result = await this.#run('capture-pane', '-p', style, '-S', String(-history), '-t', paneOf(name));
    return isAbsent(result) ? null : outputOf(result, 'read a screen');
  }

  async press(name: string, key: 'Up' | 'Down' | 'Enter' | 'Space' | 'Escape' | 'BTab'): Promise<void> {
    // The mouse wheel may have left the pane in copy mode, which swallows keys.
    const target = ['-t', paneOf(name)];
    outputOf(await this.#run('copy-mode', '-q', ...target, ';', 'send-keys', ...target, key), 'press a key');
  }

  /** The keys go in as hexadecimal, on the standard input: tmux reads nothing into them, and `ps` shows no password. */
  async type(name: string, keys: string): Promise<void> {
    const target = `-t ${paneOf(name)}`;
    const pieces =
      Buffer.from(keys)
        .toString('hex')
        .match(/.{1,1000}/g) ?? [];
    const lines = pieces.map((hex) => `send-keys ${target} -H ${hex.replaceAll(/../g, '$& ')}`);
    const input = [`copy-mode -q ${target}`, ...lines, ''].join('\n');
    outputOf(await this.#send(['source-file', '-'], input), 'type');
  }

  /** The title of every tab that shows this session. */
  async label(name: string, label: string): Promise<void> {
    await this.#run('set-option', '-t', paneOf(name), '@label', label.replaceAll(/[\p{Cc};#]/gu, ''));
  }

  /** Writes straight to each terminal that shows the session. */
  async sendToClients(name: string, bytes: string): Promise<void> {
    const script = 'bytes=$1; shift; for tty; do printf %s "$bytes" > "$tty"; done';
    await this.host.run(['/bin/sh', '-c', script, 'sh', bytes, ...(await this.attachedTtys(name))]);
  }

  async attachedTtys(name: string): Promise<string[]> {
    const { stdout } = await this.#run('list-clients', '-t', `=${name}`, '-F', '#{client_tty}');
    return stdout.split('\n').filter(Boolean);
  }

  async #listPanes(): Promise<Map<string, Sighting>> {
    const result = await this.#run('list-panes', '-a', '-F', PANE_FORMAT);
    const panes = new Map<string, Sighting>();
    if (isAbsent(result)) return panes;
    for (const line of outputOf(result, 'list its sessions').split('\n')) {
      const [name, pid, dead, code, signal, cursor, clients] = line.split(' ');
      if (!name || panes.has(name)) continue;
      const exit = dead === '1' ? { code: code ? Number(code) : null, signal: signal || null } : null;
      panes.set(name, { pid: Number(pid), exit, drawn: cursor !== '0,0', attached: clients !== '0' });
    }
    return panes;
  }

  #run(...args: string[]): Promise<RunResult> {
    return this.#send(args);
  }

  /** A result that says that there is no server is believed only if no such process runs. */
  async #send(args: string[], input?: string): Promise<RunResult> {
    let servers: number[] = [];
    const attempt = async () => {
      let result = await this.#runWith(this.program, args, input);
      if (result.code === NOT_INSTALLED || (result.code !== 0 && HUNG_UP.test(result.stderr))) {
        const second = await this.#runWith(this.#keptClient, args, input);
        if (second.code !== NOT_INSTALLED) result = second;
      }
      const hungUp = HUNG_UP.test(result.stderr);
      if (result.code === 0 || !(hungUp || NO_SERVER.test(result.stderr))) return result;
      servers = await findServers(this.host, this.#socket);
      if (servers.length === 0) return result;
      // A client that is about to become the server looks the same, and the signal could end it.
      if (hungUp || this.#isCreating || Date.now() - this.#askedForSocketAt < ASK_AGAIN_MS) return null;
      this.#askedForSocketAt = Date.now();
      await askForSocket(this.host, this.#socket, servers);
      return null;
    };
    const answer = await poll(attempt, ANSWER_MS);
    if (answer) return answer;
    throw operationError(
      `Muster's tmux server (process ${servers.join(', ')}) runs, but does not answer ${this.program}. If tmux was changed, put the earlier version back. Run \`muster doctor\`.`,
    );
  }

  #runWith(program: string, args: string[], input: string | undefined): Promise<RunResult> {
    return this.host.run([program, '-u', '-S', this.#socket, '-f', this.#config, ...args], {
      env: this.env,
      cwd: '/',
      input,
    });
  }
}

const isAbsent = ({ code, stderr }: RunResult): boolean =>
  code !== 0 && (NO_SERVER.test(stderr) || NO_SESSION.test(stderr));

function outputOf(result: RunResult, action: string): string {
  if (result.code !== 0)
    throw operationError(`tmux could not ${action}: ${complaintOf(result)}. Run \`muster doctor\`.`);
  return result.stdout;
}
