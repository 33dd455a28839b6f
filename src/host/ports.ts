import { createServer } from 'node:net';

/** Below the range that systems give to outgoing connections, and away from the usual development ports. */
const FIRST_PORT = 21_000;

const isFree = (port: number): Promise<boolean> =>
  new Promise((resolve) => {
    const server = createServer().on('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });

/** The first port that is not among `taken`, and on which nothing on this machine listens. */
export async function freePort(taken: ReadonlySet<number | null>): Promise<number> {
  const last = FIRST_PORT + taken.size + 1000;
  let port = FIRST_PORT;
  while (port < last && (taken.has(port) || !(await isFree(port)))) port += 1;
  return port;
}
