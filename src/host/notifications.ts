import type { Machine } from './machine.ts';

export interface Notice {
  title: string;
  body: string;
}

const APPLESCRIPT = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];

/** notify-send reads backslash escapes in a body, and the notification server reads markup. */
const plain = (text: string): string =>
  text.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** The text is only ever an argument. */
export function notifyCommand(platform: NodeJS.Platform, { title, body }: Notice): [string, ...string[]] {
  if (platform === 'darwin') return ['osascript', ...APPLESCRIPT.flatMap((line) => ['-e', line]), '--', title, body];
  return ['notify-send', '--app-name=Muster', '--', title, plain(body)];
}

/** A machine without the program, such as a server, shows nothing. */
export async function notify(machine: Machine, notice: Notice): Promise<void> {
  const [name, ...args] = notifyCommand(process.platform, notice);
  const program = await machine.findProgram(name);
  if (program) await machine.host.run([program, ...args], { env: machine.baseEnv });
}
