import { z } from 'zod';
import { Serial } from '../core/serial.ts';
import { Machine } from '../host/machine.ts';
import { ClaudeRunner } from '../programs/claude/runner.ts';
import type { Call } from '../team/call.ts';
import type { Team } from '../team/team.ts';
import { checkAttach, checkIdentity, checkNotification, checkSshAgent, checkTab } from './doctor/desktop-checks.ts';
import { checkHost, folderChecks } from './doctor/host-checks.ts';
import { checkMachine, runChecks, type Verdict } from './doctor/machine-checks.ts';
import { defineOperation } from './operation.ts';

/** These checks share one tmux session, so they take turns, also between two doctors. */
const tmuxChecks = new Serial();

export const doctorTool = defineOperation({
  name: 'check_daemon',
  title: 'Test what the daemon can do',
  description: "Runs the checks of `muster doctor` with the daemon's own environment and permissions.",
  effect: 'changes',
  forPeople: true,
  input: z.strictObject({}),
  returns: '`checks`, each with `name`, `result` and `detail`',
  run: async (team, _input, call) => ({ checks: await checkDaemon(team, call) }),
});

async function checkDaemon(team: Team, call: Call): Promise<Verdict[]> {
  const settings = team.settings.lastGood();
  const sessions = team.store.sessions.all();
  const own = team.hosts.local.machine;
  // The daemon's own remembers where programs were, and the user may have just mended that.
  const fresh = new Machine(own.host, own.stateDir, own.baseEnv);
  const verdicts = await Promise.all([
    runChecks({ Identity: () => checkIdentity() }),
    checkMachine(new ClaudeRunner(fresh, () => settings)),
    runChecks({
      'tmux attach': () => tmuxChecks.run(undefined, () => checkAttach(own)),
      Tabs: () => tmuxChecks.run(undefined, () => checkTab(team, (advice) => call.progress(50, advice))),
      Notifications: () => checkNotification(team),
      'ssh-agent': () => checkSshAgent(fresh),
      ...folderChecks(fresh, sessions),
    }),
    ...Object.keys(settings.hosts).map((name) => checkHost(name, settings, own, sessions)),
  ]);
  return verdicts.flat();
}
