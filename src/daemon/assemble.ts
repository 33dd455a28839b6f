import { readFileSync } from 'node:fs';
import { builtFile } from '../client/build.ts';
import { Serial } from '../core/serial.ts';
import { localHost } from '../host/local-host.ts';
import { Machine } from '../host/machine.ts';
import { TEAM_TOOLS } from '../operations/agents-own-tools.ts';
import { withoutSessionVariables } from '../programs/claude/environment.ts';
import type { StatePaths } from '../settings/paths.ts';
import { SettingsFile } from '../settings/settings.ts';
import { openStore } from '../store/store.ts';
import { Changes } from '../team/changes.ts';
import { Hosts } from '../team/hosts.ts';
import { Listeners } from '../team/listeners.ts';
import { MemoryMeter } from '../team/memory.ts';
import { Supervisor } from '../team/supervisor.ts';
import { Tabs } from '../team/tabs.ts';
import type { Log, Team } from '../team/team.ts';
import { copyKeeper } from './kept-copies.ts';

export function assembleTeam(paths: StatePaths, log: Log): Team {
  const settings = new SettingsFile(paths.config, copyKeeper(log));
  settings.lastGood();
  const machine = new Machine(localHost, paths.home, withoutSessionVariables(process.env));
  const parts: Omit<Team, 'hosts' | 'memory' | 'tabs' | 'supervisor'> = {
    store: openStore(paths.database),
    changes: new Changes((error) => log('A reaction to a change failed', error)),
    listeners: new Listeners(),
    settings,
    bridgeSource: `const TEAM_TOOLS = ${JSON.stringify(TEAM_TOOLS)};\n${readFileSync(builtFile('bridge.js'), 'utf8')}`,
    steps: new Serial(),
    log,
  };
  // These work on the whole team, and do nothing until they are started.
  const team = parts as Team;
  return Object.assign(team, {
    hosts: new Hosts(team, machine),
    memory: new MemoryMeter(team),
    tabs: new Tabs(team),
    supervisor: new Supervisor(team),
  });
}
