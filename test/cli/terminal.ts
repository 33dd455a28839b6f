import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect } from 'vitest';
import { shellLine } from '../../src/core/shell-words.ts';
import { MUSTER, TMUX } from '../support/rig.ts';

export const musterLine = (...args) => shellLine([process.execPath, MUSTER, ...args]);

/** Runs `muster` at a real pty, in a tmux server that has the rig's mark and so ends with the rig. */
export function atTerminal(rig, args, env = {}) {
  const socket = join(rig.root, `${randomUUID().slice(0, 8)}.sock`);
  const tmux = (...words) =>
    execFileSync(TMUX, ['-u', '-f', '/dev/null', '-S', socket, ...words], {
      env: { ...rig.env, ...env },
      cwd: rig.project,
      encoding: 'utf8',
    });
  // The trap lets the shell outlive Ctrl+C, and cat keeps the screen there to be read.
  tmux('new-session', '-d', '-x', '160', '-y', '50', `trap : INT; ${musterLine(...args)}; echo "[exit $?]"; cat`);
  const screen = (...flags) => tmux('capture-pane', '-p', '-J', ...flags);
  const sees = (text) => expect.poll(() => screen(), { timeout: 60_000 }).toMatch(text);
  return {
    screen,
    sees,
    colours: () => screen('-e'),
    title: () => tmux('display-message', '-p', '#{pane_title}'),
    press: (...keys) => tmux('send-keys', ...keys),
    async exitCode() {
      await sees(/\[exit \d+\]/);
      return Number(/\[exit (\d+)\]/.exec(screen())[1]);
    },
  };
}

/** What a piped command that must succeed prints. */
export async function printed(rig, ...args) {
  const { code, stdout, stderr } = await rig.cli(args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

/** What a piped command that must fail complains of. */
export async function complaint(rig, ...args) {
  const { code, stdout, stderr } = await rig.cli(args);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  return stderr;
}
