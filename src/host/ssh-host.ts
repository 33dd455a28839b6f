import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { operationError } from '../core/errors.ts';
import { Unreachable } from '../core/passing-errors.ts';
import { shellLine, shellWord } from '../core/shell-words.ts';
import { complaintOf, type Environment, type Host, type RunOptions, type RunResult, type Stream } from './host.ts';
import { localHost, streamOf } from './local-host.ts';
import { findMarked } from './processes.ts';
import { explainSsh } from './ssh-errors.ts';
import { groupOf, printLine, remoteScript, resultOf } from './ssh-script.ts';

export interface SshTarget {
  ssh: string;
  ssh_args: string[];
  /** It takes only one connection, which has sessions enough for terminals and streams too. */
  isShared?: boolean;
}

/** ssh takes the first value that it is given, so these come before the user's and outrank their config. */
const FIXED_OPTIONS = Object.entries({
  BatchMode: 'yes',
  StrictHostKeyChecking: 'yes',
  ConnectTimeout: 10,
  ServerAliveInterval: 2,
  ServerAliveCountMax: 3,
  ControlPersist: 'no',
  RemoteCommand: 'none',
}).flatMap(([name, value]) => ['-o', `${name}=${value}`]);

/** sshd allows 10 sessions on a connection by default, and one holds it open. */
const MOST_AT_ONCE = 8;
/** Commands that may take long, such as checks, leave room for those that launch, stop and watch agents. */
const LONG = { overMs: 10 * 60_000, mostAtOnce: 4 };
const SSH_FAILED = 255;
const READY = 'muster-link-ready';
/** In the environment of the process that holds a connection open on the other side: whose it is, and which. */
const LINK_MARK = 'MUSTER_LINK';
const CONNECTION_MARK = 'MUSTER_CONNECTION';
/** Ends ssh when our end of its input closes, so that a killed daemon leaves no connection behind. */
const TIED_TO_US = 'exec 3<&0; { cat <&3; kill 0; } >/dev/null 2>&1 & exec ssh "$@" </dev/null';

/** The marks are arguments as well, because a Mac does not show the environment of its own programs. */
const holdCommand = (marks: string): string =>
  `echo ${READY}; exec env ${marks} /bin/sh -c 'while read -r line; do :; done' ${marks}`;

/** With no config and no way to connect by itself, this ssh uses the shared connection or fails. */
const sharing = (control: string): string[] => ['ssh', '-F', '/dev/null', '-o', 'ProxyCommand=false', '-S', control];

/** Another machine, through the system's ssh and one shared connection. */
export class SshHost implements Host {
  readonly #slots = pLimit(MOST_AT_ONCE);
  readonly #longSlots = pLimit(LONG.mostAtOnce);
  readonly #streamCuts = new Set<() => void>();
  #usedAt = 0;
  #connection = '';
  #link: { master: ChildProcess; target: SshTarget; env: Environment; isUp: boolean } | null = null;
  #whyDown = 'it is not connected yet.';

  /** The control socket is named from `folder`, since ssh needs more room for a whole path than a socket has. */
  constructor(
    readonly name: string,
    private readonly folder: string,
    private readonly control: string,
  ) {}

  /** Resolves once connected, with a promise of the connection's end. `mark` is the same for every connection of this link. */
  connect(target: SshTarget, env: Environment, mark: string): Promise<{ lost: Promise<Unreachable> }> {
    rmSync(join(this.folder, this.control), { force: true });
    this.#connection = randomUUID();
    // With a terminal and a command, sshd sends small packets at once; under -N each waits some 40 ms.
    const hold = holdCommand(`${LINK_MARK}=${mark} ${CONNECTION_MARK}=${this.#connection}`);
    const args = [
      ...FIXED_OPTIONS,
      '-o',
      'ClearAllForwardings=yes',
      '-M',
      '-S',
      `./${this.control}`,
      '-tt',
      ...target.ssh_args,
      '--',
      target.ssh,
      hold,
    ];
    const master = spawn('/bin/sh', ['-c', TIED_TO_US, 'ssh', ...args], { cwd: this.folder, env, detached: true });
    const link = (this.#link = { master, target, env, isUp: false as boolean });
    let [said, complaint] = ['', ''];
    master.stderr.on('data', (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-4000)));
    master.stdin.on('error', () => {});
    master.on('error', (error) => (complaint = error.message));
    master.on('exit', () => master.stdin.end());
    const lost = new Promise<Unreachable>((resolve) => {
      master.on('close', () => {
        const wasCurrent = this.#link === link;
        if (wasCurrent) this.#link = null;
        this.#whyDown = link.isUp
          ? 'the connection was lost. Its agents go on, and Muster keeps trying.'
          : explainSsh(complaint, target.ssh);
        if (wasCurrent) for (const cut of this.#streamCuts) cut();
        resolve(this.#unreachable());
      });
    });
    return new Promise((resolve, reject) => {
      void lost.then(reject);
      master.stdout.on('data', (chunk: Buffer) => {
        said = (said + chunk.toString()).slice(-4000);
        link.isUp ||= said.includes(READY);
        if (link.isUp) resolve({ lost });
      });
    });
  }

  /** The processes there that hold open earlier connections with this mark, also those of an earlier daemon. */
  async earlierHolders(mark: string): Promise<number[]> {
    const all = await findMarked(this, LINK_MARK, mark);
    const current = await findMarked(this, CONNECTION_MARK, this.#connection);
    return all.filter((pid) => !current.includes(pid));
  }

  idleMs(): number {
    return this.#slots.activeCount > 0 ? 0 : Date.now() - this.#usedAt;
  }

  disconnect(): void {
    this.#link?.master.stdin?.end();
  }

  /** Has connections to `remoteSocket` arrive at `localSocket`, a name in our folder. */
  async forward(remoteSocket: string, localSocket: string): Promise<void> {
    // A stale socket blocks the forward, and only sshd's own settings could have it removed.
    await this.remove(remoteSocket);
    const result = await this.#through(['-O', 'forward', '-R', `${remoteSocket}:./${localSocket}`, 'shared'], {});
    if (result.code === 0) return;
    throw new Unreachable(
      this.name,
      `it would not forward a socket (${complaintOf(result)}). Its sshd needs AllowStreamLocalForwarding and AllowTcpForwarding.`,
    );
  }

  /** A connection of its own, which outlasts the daemon's. */
  interactive(argv: readonly string[]): string[] {
    if (!this.#link) throw this.#unreachable();
    const { ssh, ssh_args: args, isShared } = this.#link.target;
    if (isShared) return [...sharing(join(this.folder, this.control)), '-t', 'shared', shellLine(argv)];
    return ['ssh', '-t', ...FIXED_OPTIONS, '-o', 'ClearAllForwardings=yes', ...args, '--', ssh, shellLine(argv)];
  }

  /** A connection of its own, since the shared one has few sessions. It is closed when that one is lost. */
  stream(argv: readonly string[]): Stream {
    const link = this.#link;
    if (!link?.isUp) throw this.#unreachable();
    const { ssh, ssh_args: args, isShared } = link.target;
    const own = ['-C', '-o', 'ClearAllForwardings=yes', '-o', 'ControlPath=none'];
    const way = isShared
      ? [...sharing(join(this.folder, this.control)), '-T', 'shared']
      : ['ssh', '-T', ...FIXED_OPTIONS, ...own, ...args, '--', ssh];
    const command = [...way, shellLine(argv)];
    const stream = streamOf(command, link.env, (code, complaint) =>
      code === SSH_FAILED ? new Unreachable(this.name, explainSsh(complaint, ssh)) : operationError(complaint),
    );
    const ended = new Promise<void>((resolve, reject) => {
      const cut = () => {
        reject(this.#unreachable());
        stream.close();
      };
      this.#streamCuts.add(cut);
      void stream.ended.then(resolve, reject).then(() => this.#streamCuts.delete(cut));
    });
    return { ...stream, ended };
  }

  run(argv: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const isLong = (options.timeoutMs ?? 0) > LONG.overMs;
    return isLong ? this.#longSlots(() => this.#runInSlot(argv, options)) : this.#runInSlot(argv, options);
  }

  #runInSlot(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    return this.#slots(async () => {
      const mark = randomUUID();
      const shell = options.env ? 'exec /usr/bin/env -i /bin/sh' : 'exec /bin/sh';
      const input = remoteScript(argv, options, mark);
      const raw = await this.#through(['-T', 'shared', shell], {
        input,
        timeoutMs: options.timeoutMs,
        keepAwake: options.keepAwake,
        endMark: `${mark}.`,
        onOutput:
          options.onOutput &&
          ((text) => options.onOutput?.(text.replaceAll(new RegExp(`${mark}:| \\d+ ${mark}\\.`, 'g'), ''))),
      });
      this.#usedAt = Date.now();
      const result = resultOf(raw, mark);
      if (result) return result;
      // Left running, it would keep one of the connection's few sessions.
      const group = raw.timedOut && groupOf(raw, mark);
      if (group) await this.#through(['-T', 'shared', 'exec /bin/sh'], { input: `kill -s KILL -- -${group}` });
      if (raw.timedOut && this.#link) return { ...raw, stdout: raw.stdout.split(`${mark}:`).at(-1) ?? '', stderr: '' };
      throw new Unreachable(this.name, 'the connection was lost during a command.');
    });
  }

  async filesAmong(paths: readonly string[], kind?: 'executable' | 'filled'): Promise<string[]> {
    const test = kind ? { executable: '-x', filled: '-s' }[kind] : '-e';
    const script = `for path; do if [ -f "$path" ] && [ ${test} "$path" ]; then printf '%s\\0' "$path"; fi; done`;
    return (await this.run(['/bin/sh', '-c', script, 'sh', ...paths])).stdout.split('\0').filter(Boolean);
  }

  async readFiles(paths: readonly string[]): Promise<Buffer[]> {
    const script = paths.map((path) => `base64 < ${shellWord(path)}; echo .`).join('\n');
    const output = await this.#script('read a file', script);
    return output.split('.\n', paths.length).map((text) => Buffer.from(text, 'base64'));
  }

  async writeFiles(files: Record<string, string>): Promise<void> {
    const lines = Object.entries(files).flatMap(([path, content]) => {
      const draft = shellWord(`${path}.${randomUUID()}.tmp`);
      return [
        `mkdir -p -- ${shellWord(dirname(path))}`,
        `${printLine(content)} > ${draft}`,
        `mv -f -- ${draft} ${shellWord(path)}`,
      ];
    });
    await this.#script('write a file', ['umask 077', ...lines].join('\n'));
  }

  async remove(path: string): Promise<void> {
    await this.#script('remove a file', `rm -rf -- ${shellWord(path)}`);
  }

  async #script(action: string, script: string): Promise<string> {
    const result = await this.run(['/bin/sh', '-e'], { input: script });
    if (result.code !== 0) throw operationError(`Host ${this.name} could not ${action}: ${complaintOf(result)}`);
    return result.stdout;
  }

  #through(args: string[], options: RunOptions): Promise<RunResult> {
    if (!this.#link?.isUp) return Promise.reject(this.#unreachable());
    return localHost.run([...sharing(`./${this.control}`), ...args], {
      ...options,
      cwd: this.folder,
      env: this.#link.env,
    });
  }

  #unreachable(): Unreachable {
    return new Unreachable(this.name, this.#whyDown);
  }
}
