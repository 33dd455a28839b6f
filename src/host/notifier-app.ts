// A notification from osascript counts as Script Editor's, and macOS drops it without a word unless that app has
// been allowed, which it never asks. It does ask for an app of our own, and every Mac has the tools to build one.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { operationError } from '../core/errors.ts';
import { complaintOf } from './host.ts';
import type { Machine } from './machine.ts';
import { poll } from './poll.ts';

const POST_TIMEOUT_MS = 10_000;

/**
 * An applet gets no arguments, so the text comes as a file: a title, then a body. It removes the file to say that
 * it has posted it. An error that it did not catch would be a dialog which nobody sees.
 */
const APPLET = `on open noticeFiles
  repeat with noticeFile in noticeFiles
    try
      set noticePath to quoted form of POSIX path of noticeFile
      set noticeText to do shell script "/bin/cat " & noticePath
      display notification (paragraph 2 of noticeText) with title (paragraph 1 of noticeText)
      do shell script "/bin/rm " & noticePath
    end try
  end repeat
  delay 1
end open
`;

/** macOS knows an app by its signature, which must be made after the last change to it. The move comes last, so an app that is there is whole. */
const BUILD = `set -e
rm -rf draft; mkdir draft
osacompile -o draft/Muster.app applet.applescript
plutil -replace CFBundleIdentifier -string dev.agent-muster.notifier draft/Muster.app/Contents/Info.plist
plutil -replace LSUIElement -bool true draft/Muster.app/Contents/Info.plist
codesign --force --sign - draft/Muster.app
mv draft/Muster.app Muster.app`;

/** Call it once at a time. The app is built once and kept, since macOS may ask again about a new one. */
export async function postThroughApp({ host, stateDir, baseEnv }: Machine, title: string, body: string): Promise<void> {
  const folder = join(stateDir, 'notifier');
  const app = join(folder, 'Muster.app');
  const run = async (action: string, ...argv: string[]) => {
    const result = await host.run(argv, { cwd: folder, env: { ...baseEnv, PATH: `${baseEnv.PATH}:/usr/bin:/bin` } });
    if (result.code !== 0) throw operationError(`${app} could not be ${action}: ${complaintOf(result)}`);
  };
  if (!existsSync(app)) {
    await host.writeFiles({ [join(folder, 'applet.applescript')]: APPLET });
    await run('built', '/bin/sh', '-c', BUILD);
  }
  const notice = join(folder, `${randomUUID()}.txt`);
  await host.writeFiles({ [notice]: [title, body].map((text) => text.replaceAll(/[\r\n]+/g, ' ') || ' ').join('\n') });
  try {
    await run('opened', 'open', '-g', '-n', '-a', app, notice);
    if (!(await poll(async () => !existsSync(notice), POST_TIMEOUT_MS)))
      throw operationError(`${app} did not post the notification`);
  } finally {
    await host.remove(notice);
  }
}
