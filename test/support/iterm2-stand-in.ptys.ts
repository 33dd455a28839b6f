import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const CONFIG = 'set -s exit-empty off\nset -g status off\nset -g default-terminal xterm-256color\n';

/** Real ptys, lent by a tmux server of their own. Its calls block, as those of a JXA script do. */
export class Ptys {
  constructor(private readonly folder: string) {
    writeFileSync(join(folder, 'ptys.conf'), CONFIG);
    this.#tmux('start-server');
  }

  /** Returns the tty's path. */
  start(id: string, argv: string[]): string {
    const command = ['/usr/bin/env', '-u', 'TMUX', '-u', 'TMUX_PANE', ...argv];
    const record = [';', 'pipe-pane', `cat > '${join(this.folder, `${id}.out`)}'`];
    return this.#tmux(
      'new-session',
      '-d',
      '-s',
      id,
      '-x',
      '120',
      '-y',
      '40',
      '-P',
      '-F',
      '#{pane_tty}',
      ...command,
      ...record,
    );
  }

  /** The colour that a pty was last told to give its tab. */
  colour(id: string): string | undefined {
    return readFileSync(join(this.folder, `${id}.out`), 'utf8')
      .match(/(?<=\]1337;SetColors=tab=)\w{6}/g)
      ?.at(-1);
  }

  /** The title of each pty whose command still runs, by id. */
  titles(): Map<string, string> {
    const lines = this.#tmux('list-sessions', '-F', '#{session_name} #{pane_title}').split('\n').filter(Boolean);
    return new Map(
      lines.map((line) => {
        const [id = '', ...title] = line.split(' ');
        return [id, title.join(' ')];
      }),
    );
  }

  press(id: string, ...keys: string[]): void {
    this.#tmux('send-keys', '-t', `=${id}:`, ...keys);
  }

  hangUp(id: string): void {
    try {
      this.#tmux('kill-session', '-t', `=${id}`);
    } catch (error) {
      if (this.titles().has(id)) throw error;
    }
  }

  stop(): void {
    this.#tmux('kill-server');
  }

  #tmux(...args: string[]): string {
    const server = ['-u', '-S', join(this.folder, 'ptys.sock'), '-f', join(this.folder, 'ptys.conf')];
    const env = { PATH: process.env.PATH, HOME: this.folder, LANG: 'C.UTF-8' };
    return execFileSync('tmux', [...server, ...args], { env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }
}
