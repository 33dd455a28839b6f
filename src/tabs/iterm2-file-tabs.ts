import { createHash, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { shellLine } from '../core/shell-words.ts';
import { complaintOf } from '../host/host.ts';
import { poll } from '../host/poll.ts';
import { endTrees } from '../host/processes.ts';
import { TerminalError } from '../ports/desktop.ts';
import { tabGoneError, type TerminalOptions } from './driver.ts';
import { automationAdvice, type Iterm2Scripting } from './iterm2-scripting.ts';
import type { TabRequest } from './terminal.ts';

const PREFIX = 'file-';
/** After this, iTerm2 is taken to be waiting for the user. */
const UNASKED_MS = 2000;
const CONFIRM_MS = 60_000;
const CLOSE_GRACE_MS = 1000;
const CONFIRM =
  'If iTerm2 asks "OK to run" a file of Muster\'s, choose OK. With "Remember my choice" it asks about no file again.';

export const isFileTab = (tabId: string): boolean => tabId.startsWith(PREFIX);

interface FileTab {
  id: string;
  pid: number;
  /** ITERM_SESSION_ID, as the script found it. */
  session: string;
}

/**
 * Tabs for a Mac that refuses Automation. Asked to open a file, iTerm2 types its path and "; exit" into a new tab's
 * shell, and that needs no permission from macOS. It reports nothing back, so a tab is there while its script runs.
 */
export class Iterm2FileTabs {
  readonly #folder: string;

  constructor(
    private readonly options: TerminalOptions,
    private readonly scripting: Iterm2Scripting,
  ) {
    this.#folder = join(options.stateDir, 'iterm2-tabs');
  }

  async open({ command, onWaiting }: TabRequest): Promise<string> {
    const stem = `${PREFIX}${createHash('sha256').update(shellLine(command)).digest('hex').slice(0, 8)}-`;
    const running = await this.list();
    // The user may have said OK to an earlier attempt after we gave up on it.
    const late = running.find((id) => id.startsWith(stem));
    if (late) return late;
    for (const id of this.#ids()) {
      if (!running.includes(id) && (id.startsWith(stem) || (await this.#hasEnded(id)))) await this.#forget(id);
    }

    const id = stem + randomUUID().slice(0, 8);
    const path = this.#scriptOf(id);
    await this.options.host.writeFiles({ [path]: scriptFor(command) });
    await chmod(path, 0o700);
    await this.scripting.openInBackground(path);
    const hasStarted = async () => existsSync(this.#noteOf(id));
    if (await poll(hasStarted, UNASKED_MS)) return id;
    onWaiting?.(CONFIRM);
    if (await poll(hasStarted, CONFIRM_MS)) return id;
    throw new TerminalError(`iTerm2 did not run the tab's file. ${CONFIRM} ${automationAdvice()}`, true);
  }

  async list(): Promise<string[]> {
    return (await this.#running(this.#ids())).map(({ id }) => id);
  }

  async focus(tabId: string): Promise<void> {
    const [tab] = await this.#running([tabId]);
    if (!tab) throw tabGoneError();
    await this.scripting.reveal(tab.session);
  }

  /** The shell that ran the script then exits, and iTerm2 closes the tab. */
  async close(tabId: string): Promise<void> {
    const { host } = this.options;
    const [tab] = await this.#running([tabId]);
    if ((await endTrees(host, tab ? [tab.pid] : [], CLOSE_GRACE_MS)) !== 'survived') await this.#forget(tabId);
  }

  /** A process id is reused, so it counts only while its arguments name the script. */
  async #running(ids: string[]): Promise<FileTab[]> {
    const started = ids
      .filter((id) => existsSync(this.#noteOf(id)))
      .map((id) => {
        const [pid, session = ''] = readFileSync(this.#noteOf(id), 'utf8').split('\n');
        return { id, pid: Number(pid), session };
      })
      .filter(({ pid }) => pid > 0);
    if (started.length === 0) return [];
    const pids = started.map(({ pid }) => pid).join(',');
    const ran = await this.options.host.run(['ps', '-ww', '-p', pids, '-o', 'pid=', '-o', 'args=']);
    // 1 means that none of them exists.
    if (ran.code > 1) throw new TerminalError(`iTerm2's tabs could not be listed: ${complaintOf(ran)}`);
    const lines = ran.stdout.split('\n').map((line) => line.trim());
    return started.filter(({ id, pid }) =>
      lines.some((line) => line.startsWith(`${pid} `) && line.endsWith(`/${id}.command`)),
    );
  }

  async #hasEnded(id: string): Promise<boolean> {
    return existsSync(this.#noteOf(id)) && (await this.#running([id])).length === 0;
  }

  #ids(): string[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    return names.flatMap((name) => /^(.+)\.command$/.exec(name)?.[1] ?? []);
  }

  async #forget(id: string): Promise<void> {
    for (const path of [this.#noteOf(id), this.#scriptOf(id)]) await this.options.host.remove(path);
  }

  #scriptOf(id: string): string {
    return join(this.#folder, `${id}.command`);
  }

  #noteOf(id: string): string {
    return `${this.#scriptOf(id)}.started`;
  }
}

/** The last line keeps the shell from replacing itself with the command, so that `ps` goes on showing the script. */
const scriptFor = (command: readonly string[]): string =>
  [
    '#!/bin/sh',
    String.raw`printf '%s\n' $$ "$ITERM_SESSION_ID" > "$0.draft" && /bin/mv "$0.draft" "$0.started" || exit`,
    // The user's rc files may have started a tmux of their own, inside which ours would refuse to attach.
    'unset TMUX',
    shellLine(command),
    'exit 0',
    '',
  ].join('\n');
