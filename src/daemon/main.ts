import { rmSync, writeSync } from 'node:fs';
import type { Server } from 'node:net';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { BUILD } from '../client/build.ts';
import type { StartLine } from '../client/protocol.ts';
import { startDaemon } from '../client/start-daemon.ts';
import { messageOf, MusterError } from '../core/errors.ts';
import { checkDaemon } from '../doctor/daemon-checks.ts';
import { Engine } from '../engine/engine.ts';
import { auditOrphans } from '../engine/upkeep.ts';
import { localHost } from '../host/local-host.ts';
import { Machine } from '../host/machine.ts';
import { markByLimit } from '../host/processes.ts';
import type { Team } from '../operations/team.ts';
import { PodLinks } from '../places/kubernetes/pod-links.ts';
import { SshLinks } from '../places/ssh-links.ts';
import { bridgeServer } from '../programs/claude/bridge-server.ts';
import { withoutSessionVariables } from '../programs/claude/environment.ts';
import { findState } from '../settings/paths.ts';
import { SettingsFile } from '../settings/settings-file.ts';
import { tryLock } from '../store/lock.ts';
import { openStore } from '../store/store.ts';
import { LocalDesktop } from '../tabs/local-desktop.ts';
import { contextOn, linkFor, siteOn } from './assemble.ts';
import { controlServer } from './control-server.ts';
import { Dashboard } from './dashboard/dashboard.ts';
import { awaitEarlierDaemon } from './earlier-daemon.ts';
import { copyKeeper } from './kept-copies.ts';
import { listenOn } from './listen.ts';
import { fileLog } from './log.ts';
import { StateKeeper } from './state-keeper.ts';
import { Watchdog } from './watchdog.ts';

const LAUNCHES_PER_CORE = 2;

const paths = findState();
const log = fileLog(paths.log);

function tellStarter(line: StartLine): void {
  try {
    writeSync(1, `${JSON.stringify(line)}\n`);
  } catch {
    // The client that started us has gone, and others may still want us.
  }
}

async function serve(): Promise<void> {
  // An agent may have started this daemon, and what the daemon starts must not pass for that agent's.
  await localHost.run(['/bin/sh', '-c', markByLimit('unlimited', process.pid)]);
  const settings = new SettingsFile(paths.config, copyKeeper(log));
  settings.lastGood();
  const machine = new Machine(localHost, paths.home, withoutSessionVariables(process.env));
  const store = openStore(paths.database);
  const desktop = new LocalDesktop(machine, settings, log);
  const context = contextOn(machine, { store, settings, desktop, log });
  const keeper = new StateKeeper(context, settings, paths);
  const watchdog = new Watchdog(context, machine);
  const dashboard = new Dashboard(paths.home);
  // Every step is written down before it is taken, so leaving needs no more care than being killed does.
  const exit = (why: string, { successor = false } = {}) => {
    log(`Daemon ${process.pid} is leaving (${why})`);
    try {
      // After a deletion these names may be another daemon's.
      for (const socket of [paths.daemonSocket, paths.bridgeSocket]) if (keeper.holds(socket)) rmSync(socket);
      if (why === 'stopped') dashboard.forget();
      if (why === 'stopped') auditOrphans(store, Date.now() + 1);
      keeper.saveDatabase();
      if (successor) dashboard.save();
      store.close();
    } catch (error) {
      log('The daemon could not tidy up', error);
    } finally {
      // It has been started by the time that this returns, and takes the lock once this process has ended.
      if (successor) void (async () => startDaemon(paths))();
      process.exit(0);
    }
  };
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => exit(signal));
  const dismissWatchdog = () =>
    watchdog.dismiss().catch((error: unknown) => log('The watchdog could not be ended', error));

  const listen = (server: Server, path: string) => listenOn(server, path).then(() => keeper.hold(path));
  const served = new Map<string | null, { listening: Promise<void>; server: Server; path: string }>();
  const servePrograms = (host: string | null, socket: string) => {
    let serving = served.get(host);
    if (!serving) {
      const [server, path] = [bridgeServer(linkFor(context, host), log), resolve(paths.home, socket)];
      served.set(host, (serving = { server, path, listening: listen(server, path) }));
    }
    return serving.listening;
  };
  const stopServing = (host: string) => {
    const serving = served.get(host);
    served.delete(host);
    if (serving) keeper.letGo(serving.path);
    serving?.server.close();
  };
  const ssh = new SshLinks({
    local: machine,
    settings,
    installationId: store.installationId(),
    siteOn: (remote, place) => siteOn(remote, place, settings, () => context),
    servePrograms,
    stopServing,
  });
  const connector = new PodLinks(ssh, machine, settings);
  const engine = new Engine(context, { connector, launchesAtOnce: availableParallelism() * LAUNCHES_PER_CORE });
  const team: Team = {
    ...context,
    engine,
    daemon: {
      builtAt: BUILD.builtAt,
      openDashboard: (shown) => dashboard.open(shown),
      checkItself: (onWaiting) =>
        checkDaemon({ machine, desktop, settings: settings.lastGood(), sessions: store.sessions.all() }, onWaiting),
    },
  };
  await servePrograms(null, paths.bridgeSocket);
  // No call is taken until the records agree with what is running.
  await Promise.all([engine.start(), watchdog.start()]);
  await listen(controlServer(team, { prepare: dismissWatchdog, exit }), paths.daemonSocket);
  keeper.hold(paths.watchdogPipe);
  keeper.start(exit, () => ssh.checkControlSockets());
  void dashboard.resume(team);
  log(`Daemon ${process.pid} started, version ${BUILD.version}`);
}

process.on('unhandledRejection', (error) => log('Unhandled rejection', error));

try {
  await awaitEarlierDaemon(paths);
  const isOnly = tryLock(paths.lock);
  if (isOnly) await serve();
  tellStarter({ type: isOnly ? 'ready' : 'another' });
} catch (error) {
  log('The daemon could not start', error);
  const expected = error instanceof MusterError;
  tellStarter({
    type: 'failed',
    error: expected ? error.message : `Muster's daemon could not start: ${messageOf(error)}. See ${paths.log}.`,
    errorType: expected && error.type === 'ResourceError' ? error.type : 'OperationError',
  });
  process.exit(1);
}
