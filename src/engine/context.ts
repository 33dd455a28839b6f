import type { Clock } from '../ports/clock.ts';
import type { Desktop } from '../ports/desktop.ts';
import type { Forges } from '../ports/forge.ts';
import type { Log } from '../ports/log.ts';
import type { ProgramRules } from '../ports/program.ts';
import type { SettingsSource } from '../ports/settings.ts';
import type { Site } from '../ports/site.ts';
import type { Store } from '../store/store.ts';
import { Backlog } from './backlog.ts';
import { Changes } from './changes.ts';
import { CheckLogs } from './check-logs.ts';
import { OpenPolls } from './open-polls.ts';
import { Sites } from './sites.ts';

/** All that it takes to read and change the records. */
export interface Records {
  store: Store;
  backlog: Backlog;
  changes: Changes;
  polls: OpenPolls;
  clock: Clock;
  uuid(this: void): string;
  rules: ProgramRules;
  log: Log;
}

/** The records, and the ports through which the reconcilers act. */
export interface Context extends Records {
  settings: SettingsSource;
  sites: Sites;
  checkLogs: CheckLogs;
  desktop: Desktop;
  forges: Forges;
}

type Parts = Omit<Context, 'backlog' | 'changes' | 'checkLogs' | 'polls' | 'sites'> & { local: Site };

export const createContext = ({ local, ...parts }: Parts): Context => ({
  ...parts,
  backlog: new Backlog(),
  changes: new Changes(parts.clock.now(), (error) => parts.log('A reaction to a change failed', error)),
  checkLogs: new CheckLogs(),
  polls: new OpenPolls(),
  sites: new Sites(local, parts.clock, parts.settings),
});
