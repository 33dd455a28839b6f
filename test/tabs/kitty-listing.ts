import { connect } from 'node:net';
import type { Host } from '../../src/host/host.ts';
import { localHost } from '../../src/host/local-host.ts';

const [START, END] = ['\u001bP@kitty-cmd', '\u001b\\'];

/** What `kitty @ ls` prints, asked in kitty's documented protocol. Null if kitty does not give it. */
function listingAt(socketPath: string): Promise<string | null> {
  return new Promise((resolve) => {
    let reply = '';
    const socket = connect(socketPath).setEncoding('utf8');
    socket.on('data', (chunk: string) => {
      reply += chunk;
      if (!reply.endsWith(END)) return;
      resolve((JSON.parse(reply.slice(START.length, -END.length)) as { data?: string }).data ?? null);
      socket.destroy();
    });
    socket.on('error', () => resolve(null)).on('close', () => resolve(null));
    socket.write(START + JSON.stringify({ cmd: 'ls', version: [0, 26, 0] }) + END);
  });
}

/**
 * Most calls of `kitty @` are listings, and each starts Python. This host asks the same kitty without that.
 * Every other command, and every listing that fails, is left to the real client.
 */
export const quickListingHost: Host = {
  ...localHost,
  async run(argv, options) {
    const socketPath = /^kitty @ --to unix:(.*) ls$/.exec(argv.join(' '))?.[1];
    const stdout = socketPath && (await listingAt(socketPath));
    return stdout ? { code: 0, stdout, stderr: '', timedOut: false, truncated: false } : localHost.run(argv, options);
  },
};
