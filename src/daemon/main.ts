import { rmSync, writeSync } from 'node:fs';
import type { Server } from 'node:net';
import { resolve } from 'node:path';
import { BUILD } from '../client/build.ts';
import type { StartLine } from '../client/protocol.ts';
import { startDaemon } from '../client/start-daemon.ts';
import { messageOf, MusterError } from '../core/errors.ts';
import { localHost } from '../host/local-host.ts';
import { markByLimit } from '../host/processes.ts';
import { useTeamTool } from '../operations/agents-own-tools.ts';
import { offerDashboard } from '../operations/dashboard-tools.ts';
import { findState } from '../settings/paths.ts';
import { tryLock } from '../store/lock.ts';
import { startDispatcher } from '../team/board/dispatcher.ts';
import { bridgeHandlers } from '../team/bridge-link.ts';
import { watchForRoom } from '../team/full-disk.ts';
import { auditOrphans, startHousekeeping } from '../team/housekeeping.ts';
import { startNotifier } from '../team/notifier.ts';
import { keepTabsLabelled } from '../team/tab-labels.ts';
import { startTimers } from '../team/timers.ts';
import { assembleTeam } from './assemble.ts';
import { bridgeServer, withBacklog } from './bridge-server.ts';
import { controlServer } from './control-server.ts';
import { Dashboard } from './dashboard/dashboard.ts';
import { awaitEarlierDaemon } from './earlier-daemon.ts';
import { listenOn } from './listen.ts';
import { fileLog } from './log.ts';
import { StateKeeper } from './state-keeper.ts';
import { Watchdog } from './watchdog.ts';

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
  const team = assembleTeam(paths, log);
  const keeper = new StateKeeper(team, paths);
  const watchdog = new Watchdog(team, team.hosts.local.machine);
  const dashboard = new Dashboard(team, paths.home);
  offerDashboard(team, () => dashboard.open());
  // Every step is written down before it is taken, so leaving needs no more care than being killed does.
  const exit = (why: string, { successor = false } = {}) => {
    log(`Daemon ${process.pid} is leaving (${why})`);
    try {
      // After a deletion these names may be another daemon's.
      for (const socket of [paths.daemonSocket, paths.bridgeSocket]) if (keeper.holds(socket)) rmSync(socket);
      if (why === 'stopped') dashboard.forget();
      if (why === 'stopped') team.store.transaction(() => auditOrphans(team.store, Date.now() + 1));
      keeper.saveDatabase();
      if (successor) dashboard.save();
      team.store.close();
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

  watchForRoom(team);
  startNotifier(team);
  const listen = (server: Server, path: string) => listenOn(server, path).then(() => keeper.hold(path));
  const served = new Map<string | null, Promise<void>>();
  const serveBridges = (host: string | null, socket: string) => {
    const handlers = withBacklog(
      team,
      bridgeHandlers(team, (agent, call) => useTeamTool(team, agent, call), host),
    );
    if (!served.has(host)) served.set(host, listen(bridgeServer(handlers, log), resolve(paths.home, socket)));
    return Promise.resolve(served.get(host));
  };
  await serveBridges(null, paths.bridgeSocket);
  team.hosts.start(serveBridges);
  // No call is taken until the records agree with what is running.
  await Promise.all([team.supervisor.start(), watchdog.start()]);
  team.tabs.start();
  keepTabsLabelled(team);
  startTimers(team);
  startDispatcher(team);
  startHousekeeping(team);
  await listen(controlServer(team, { prepare: dismissWatchdog, exit }), paths.daemonSocket);
  keeper.hold(paths.watchdogPipe);
  keeper.start(exit);
  void dashboard.resume();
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
