import { messageOf, operationError } from '../core/errors.ts';
import { Serial } from '../core/serial.ts';
import type { Notice } from '../ports/desktop.ts';
import { complaintOf } from './host.ts';
import type { Machine } from './machine.ts';
import { postThroughApp } from './notifier-app.ts';

const APPLESCRIPT = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];

/** notify-send reads backslash escapes in a body, and the notification server reads markup. */
const plain = (text: string): string =>
  text.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** The text is only ever an argument. */
export function notifyCommand(platform: NodeJS.Platform, { title, body }: Notice): [string, ...string[]] {
  if (platform === 'darwin') return ['osascript', ...APPLESCRIPT.flatMap((line) => ['-e', line]), '--', title, body];
  return ['notify-send', '--app-name=Muster', '--', title, plain(body)];
}

/** Whose notification it is, in the system's settings. Neither system tells whether it reached the screen. */
export interface Sent {
  sender: 'Muster' | 'Script Editor' | 'notify-send';
  /** Why Muster's own app was not the sender. */
  problem?: string;
}

const posts = new Serial();
const problems = new WeakMap<Machine, string>();

/** What went wrong with the last notification, if anything did. */
export const notificationProblem = (machine: Machine): string | undefined => problems.get(machine);

/** Throws if the system did not take it. */
export async function notify(machine: Machine, notice: Notice, platform = process.platform): Promise<Sent> {
  try {
    const sent = await send(machine, notice, platform);
    if (sent.problem)
      problems.set(machine, `The last notification may not have shown (${sent.problem}). Run \`muster doctor\`.`);
    else problems.delete(machine);
    return sent;
  } catch (error) {
    problems.set(machine, `The last notification could not be sent (${messageOf(error)}). Run \`muster doctor\`.`);
    throw error;
  }
}

async function send(machine: Machine, notice: Notice, platform: NodeJS.Platform): Promise<Sent> {
  if (platform !== 'darwin') {
    await run(machine, notifyCommand(platform, notice));
    return { sender: 'notify-send' };
  }
  try {
    await posts.run(undefined, () => postThroughApp(machine, notice.title, notice.body));
    return { sender: 'Muster' };
  } catch (error) {
    await run(machine, notifyCommand(platform, notice));
    return { sender: 'Script Editor', problem: messageOf(error) };
  }
}

async function run(machine: Machine, [name, ...args]: [string, ...string[]]): Promise<void> {
  const program = await machine.findProgram(name);
  if (!program)
    throw operationError(`${name} is not installed. Install it, or set notifications to false in config.json.`);
  const result = await machine.host.run([program, ...args], { env: machine.baseEnv });
  if (result.code !== 0) throw operationError(`${name} failed: ${complaintOf(result)}`);
}
