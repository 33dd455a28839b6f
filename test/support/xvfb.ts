import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

export interface Xvfb {
  /** Add this to a program's environment to put its windows on the display. */
  env: { DISPLAY: string; LIBGL_ALWAYS_SOFTWARE: string };
  /** Programs that still have a window on the display end with it. */
  stop(): Promise<void>;
}

/** A Mac has no display to spare: kitty's windows would open on the user's own. */
export const HAS_XVFB = process.platform === 'linux';

export async function startXvfb(): Promise<Xvfb> {
  // Without -noreset the server restarts when its last client leaves, and turns away the next in that moment.
  const server = spawn('Xvfb', ['-displayfd', '3', '-screen', '0', '1280x800x24', '-nolisten', 'tcp', '-noreset'], {
    env: { PATH: process.env.PATH },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  });
  let complaints = '';
  server.stderr?.on('data', (chunk) => (complaints += chunk));
  const exited = new Promise((resolve) => server.once('exit', resolve));
  const display = await new Promise<string>((resolve, reject) => {
    createInterface(server.stdio[3] as Readable).once('line', resolve);
    server.once('error', (error) => reject(new Error(`Xvfb could not be run. Is it installed? ${error.message}`)));
    server.once('close', () => reject(new Error(`Xvfb ended as it started: ${complaints}`)));
  });
  return {
    env: { DISPLAY: `:${display}`, LIBGL_ALWAYS_SOFTWARE: '1' },
    async stop() {
      server.kill();
      await exited;
    },
  };
}
