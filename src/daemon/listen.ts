import { once } from 'node:events';
import { rmSync } from 'node:fs';
import type { Server } from 'node:net';

/** Only the daemon that holds the lock gets here, so a socket file that is in the way is a dead daemon's. */
export async function listenOn(server: Server, socketPath: string): Promise<void> {
  rmSync(socketPath, { force: true });
  await once(server.listen(socketPath), 'listening');
}
