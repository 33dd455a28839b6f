import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, operationError } from '../core/errors.ts';
import { counted } from '../core/text.ts';
import { complaintOf } from '../host/host.ts';
import { identityOf, responsibleProgram } from '../host/identity.ts';
import type { Machine } from '../host/machine.ts';
import { notify } from '../host/notifications.ts';
import { runNotifyCommand } from '../host/notify-command.ts';
import { poll } from '../host/poll.ts';
import type { Tmux } from '../host/tmux.ts';
import { tidyScreen } from '../programs/claude/screens.ts';
import type { Settings } from '../settings/settings.ts';
import { hasDisplay } from '../tabs/display.ts';
import { isFileTab } from '../tabs/iterm2-file-tabs.ts';
import { automationAdvice } from '../tabs/iterm2-scripting.ts';
import { LocalDesktop } from '../tabs/local-desktop.ts';
import type { Finding } from './machine-checks.ts';

/** A tmux session that stands in for an agent, and one that lends a terminal to a client of it. */
const [SHOWN, CLIENT] = ['doctor', 'doctor-client'];
const SHOWN_COMMAND = ['/bin/sh', '-c', 'echo "muster doctor opened this tab, and will close it."; exec sleep 300'];
const ATTACH_MS = 15_000;
const CLOSE_MS = 10_000;
/** iTerm2 warns of a session that ends within 3 s. */
const ITERM2_LIFE_MS = 3200;

async function withShownSession(machine: Machine, check: (tmux: Tmux) => Promise<Finding>): Promise<Finding> {
  const tmux = await machine.tmux();
  await tmux.start(SHOWN, SHOWN_COMMAND, { reuse: false });
  try {
    return await check(tmux);
  } finally {
    for (const name of [CLIENT, SHOWN]) await tmux.kill(name);
  }
}

const isAttached = async (tmux: Tmux): Promise<boolean> => (await tmux.attachedTtys(SHOWN)).length > 0;

/** A newer tmux can still give commands to an older server, so only a real attach shows that it cannot do that. */
export const checkAttach = (machine: Machine): Promise<Finding> =>
  withShownSession(machine, async (tmux) => {
    const attach = tmux.attachCommand(SHOWN);
    await tmux.start(
      CLIENT,
      ['/bin/sh', '-c', 'unset TMUX; "$@"; echo "exit code $?"; exec sleep 300', 'sh', ...attach],
      { reuse: false },
    );
    const said = async () => tidyScreen((await tmux.screen(CLIENT)) ?? '');
    await poll(async () => (await isAttached(tmux)) || /exit code \d/.test(await said()), ATTACH_MS);
    if (await isAttached(tmux)) return 'a client attaches to the server';
    throw operationError(
      `${attach[0]} cannot attach to Muster's running tmux server (${(await said()).replaceAll('\n', ', ')}), so no tab can open. ` +
        'If tmux has been upgraded, stop every agent and then resume them: the server ends with the last one.',
    );
  });

export async function checkTab(
  machine: Machine,
  desktop: LocalDesktop,
  settings: Settings,
  onWaiting: (advice: string) => void,
): Promise<Finding> {
  const kind = await desktop.chooseTerminal();
  const terminal = kind && (await desktop.terminal(kind));
  if (!terminal && settings.tabs === 'none') return 'off';
  if (!terminal)
    return {
      warning: 'Neither iTerm2 nor kitty is available, so agents get no tabs. Install one, or use `muster attach`.',
    };
  return withShownSession(machine, async (tmux) => {
    await tmux.label(SHOWN, 'muster doctor');
    const attachedTtys = () => tmux.attachedTtys(SHOWN);
    const id = await terminal.open({ command: tmux.attachCommand(SHOWN), siblings: [], attachedTtys, onWaiting });
    const isGone = async () => !(await terminal.list()).includes(id);
    const wasAttached = await poll(() => isAttached(tmux), ATTACH_MS);
    if (terminal.kind === 'iterm2') await sleep(ITERM2_LIFE_MS);
    await terminal.close(id);
    if (!wasAttached)
      throw operationError(`${terminal.kind} opened a tab, but tmux did not attach in it. See the line "tmux attach".`);
    if (!(await poll(isGone, CLOSE_MS)))
      throw operationError(`${terminal.kind} opened a tab, but did not close it. Close it yourself.`);
    if (!isFileTab(id)) return `${terminal.kind} opened a tab and closed it`;
    return {
      warning: `iterm2 opened a tab and closed it, but from a file, so sessions get no windows of their own. ${automationAdvice()}`,
    };
  });
}

/** Agents work without notifications, so a failure is only a warning. */
export async function checkNotification(machine: Machine, settings: Settings): Promise<Finding> {
  if (!settings.notifications) return 'off';
  try {
    const { sender, problem } = await notify(machine, { title: 'muster doctor', body: 'Notifications reach you.' });
    if (!problem) {
      const remedy =
        sender === 'Muster'
          ? 'allow Muster in System Settings > Notifications, and turn off Focus'
          : 'turn off Do Not Disturb';
      return `sent one through ${sender}; if you did not see it, ${remedy}`;
    }
    return {
      warning: `${problem}. So one was sent as Script Editor's. If you did not see it, run \`display notification "test"\` in Script Editor, and allow it.`,
    };
  } catch (error) {
    const hint = hasDisplay(machine.baseEnv, process.platform) ? '' : ' The daemon was started without a display.';
    return { warning: `None could be sent: ${messageOf(error).replace(/\.?$/, '.')}${hint}` };
  }
}

export async function checkNotifyCommand(machine: Machine, argv: readonly string[]): Promise<Finding> {
  const notice = {
    title: 'muster doctor',
    body: 'Notifications reach you.',
    time: new Date().toISOString(),
    items: [],
  };
  await runNotifyCommand(machine, argv, notice);
  return `${argv[0]} took a notification`;
}

export function checkIdentity(identity = identityOf(), platform = process.platform): Finding {
  const origin =
    identity.kind === 'node'
      ? `started outside a terminal, by ${identity.name}`
      : `started from a terminal, ${identity.name}`;
  if (platform !== 'darwin') return origin;
  if (identity.kind === 'node') return `${origin}, which macOS asks permissions for`;
  return {
    warning:
      `These results hold for the permissions of ${responsibleProgram(identity)}. A daemon that Claude Desktop starts has those of node. ` +
      'To check that one, run `muster daemon stop`, have Desktop call any Muster tool, and run `muster doctor` again.',
  };
}

/** It counts the keys and names none. */
export async function checkSshAgent(machine: Machine): Promise<Finding> {
  const { env } = await machine.login();
  if (!env.SSH_AUTH_SOCK) return 'none, so hosts and `git push` can use only keys without a passphrase';
  const listed = await machine.host.run([(await machine.findProgram('ssh-add')) ?? 'ssh-add', '-l'], { env });
  // 1 means that the agent answered, and has no keys.
  if (listed.code <= 1)
    return `${env.SSH_AUTH_SOCK}, with ${counted(listed.code === 0 ? listed.stdout.trim().split('\n').length : 0, 'key')}`;
  return {
    warning: `${env.SSH_AUTH_SOCK} does not answer (${complaintOf(listed)}), so hosts and \`git push\` may be refused. Run \`muster daemon stop\`, and the next daemon looks for it again.`,
  };
}
