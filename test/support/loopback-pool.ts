import { fork, spawnSync } from 'node:child_process';
import { ForksPoolWorker } from 'vitest/node';
import { LOOPBACK_ONLY, namesOfInterfaces } from './subscriber.ts';

const [UNSHARE, ...UNSHARE_ARGUMENTS] = LOOPBACK_ONLY;

class LoopbackWorker extends ForksPoolWorker {
  name = 'loopback';

  start() {
    // Vitest has no option for the program that a worker runs under, but it keeps a process that is already there.
    this._fork ??= fork(this.entrypoint, [], {
      env: this.env,
      execPath: UNSHARE,
      execArgv: [...UNSHARE_ARGUMENTS, process.execPath, ...this.execArgv],
      stdio: 'pipe',
      serialization: 'advanced',
    });
    return super.start();
  }
}

function whyNotIsolated() {
  if (process.platform !== 'linux') return 'only Linux has network namespaces';
  const tried = spawnSync(UNSHARE, [...UNSHARE_ARGUMENTS, 'cat', '/proc/self/net/dev'], { encoding: 'utf8' });
  if (tried.status !== 0) return `unshare failed: ${tried.error?.message ?? tried.stderr.trim()}`;
  const others = namesOfInterfaces(tried.stdout).filter((name) => name !== 'lo');
  return others.length > 0 ? `a new network namespace has ${others.join(', ')}` : null;
}

/** The options of a Vitest project whose tests can reach nothing but loopback, or else are told why not. */
export function loopbackOnly() {
  const notIsolated = whyNotIsolated();
  if (notIsolated) {
    console.warn(`The subscriber's tests are skipped, because ${notIsolated}.`);
    return { provide: { notIsolated } };
  }
  return { pool: { name: 'loopback', createPoolWorker: (options) => new LoopbackWorker(options) } };
}
