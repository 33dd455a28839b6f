import { once } from 'node:events';
import { constants } from 'node:os';
import { dirname } from 'node:path';
import { builtFile } from '../../client/build.ts';
import { messageOf } from '../../core/errors.ts';
import { localHost } from '../../host/local-host.ts';
import { Machine } from '../../host/machine.ts';
import { withoutSessionVariables } from '../../programs/claude/environment.ts';
import { findClaude } from '../../programs/claude/find-claude.ts';
import { findState } from '../../settings/paths.ts';
import { SettingsFile } from '../../settings/settings-file.ts';
import { colour, print, printError, tick } from '../style.ts';
import { mainJobScript, showMainJob } from './main-job.ts';
import { startScriptedModel } from './scripted-model.ts';
import { Stage } from './stage.ts';
import { showTeamwork, teamworkScript } from './teamwork.ts';
import { createThrowawayUser, type ThrowawayUser } from './throwaway-user.ts';

/** The demo borrows the user's programs and nothing else of theirs. */
async function findPrograms() {
  const paths = findState();
  const machine = new Machine(localHost, paths.home, withoutSessionVariables(process.env));
  const claude = await findClaude(machine, machine.baseEnv).catch(() =>
    findClaude(machine, machine.baseEnv, new SettingsFile(paths.config).lastGood().claude_command),
  );
  const [tmux = ''] = (await machine.tmux()).attachCommand('');
  return { claude, path: [dirname(tmux)] };
}

/** Ctrl+C, a closed terminal or a closed pipe ends the demo by way of its cleaning up. */
function watchForInterruption() {
  const interruption = new AbortController();
  const interrupt = (signal: NodeJS.Signals) => {
    process.exitCode = 128 + constants.signals[signal];
    interruption.abort();
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, interrupt);
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => interrupt('SIGPIPE'));
  return { signal: interruption.signal, happened: once(interruption.signal, 'abort') };
}

async function perform(stage: Stage, user: ThrowawayUser): Promise<void> {
  await showMainJob(stage, user.project);
  await showTeamwork(stage, user);
}

export async function demo(): Promise<void> {
  const startedAt = Date.now();
  const programs = await findPrograms();
  const interruption = watchForInterruption();
  let user: ThrowawayUser | undefined;
  const model = await startScriptedModel((call) => teamworkScript(call) ?? mainJobScript(call, user?.project ?? ''));
  try {
    user = await createThrowawayUser({ ...programs, muster: builtFile('muster.js'), modelUrl: model.url });
    print(colour.bold('Muster demo'));
    print(`A real MCP client drives the real Claude Code (${programs.claude}).`);
    print('The model is scripted and runs on this machine, so no account or network is used.');
    const { client } = await user.connect();
    await Promise.race([perform(new Stage(client), user), interruption.happened]).finally(() => client.close());
  } catch (error) {
    // Ctrl+C also reaches the MCP server, and the call that then fails is no news.
    if (!interruption.signal.aborted) throw error;
  } finally {
    await user?.remove().catch((error: unknown) => printError(`${user?.root} is left: ${messageOf(error)}`));
    model.close();
  }
  if (interruption.signal.aborted) return print('\nThe demo was stopped.');
  if (process.exitCode) return;
  print(`\n${tick(`Done in ${((Date.now() - startedAt) / 1000).toFixed(1)} s. Nothing was left behind.`)}`);
  print('Next: `muster setup` adds Muster to Claude Desktop, and `muster doctor` checks your own Claude Code.');
}
