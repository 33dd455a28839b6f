import { dirname } from 'node:path';
import { withoutSessionVariables } from '../../claude/environment.ts';
import { findClaude } from '../../claude/find-claude.ts';
import { builtFile } from '../../client/build.ts';
import { localHost } from '../../host/local-host.ts';
import { Machine } from '../../host/machine.ts';
import { findState } from '../../settings/paths.ts';
import { SettingsFile } from '../../settings/settings.ts';
import { colour, print, tick } from '../style.ts';
import { mainJobScript, showMainJob } from './main-job.ts';
import { startScriptedModel } from './scripted-model.ts';
import { Stage } from './stage.ts';
import { createThrowawayUser } from './throwaway-user.ts';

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

export async function demo(): Promise<void> {
  const startedAt = Date.now();
  const programs = await findPrograms();
  let project = '';
  const model = await startScriptedModel((call) => mainJobScript(call, project));
  const user = await createThrowawayUser({ ...programs, muster: builtFile('muster.js'), modelUrl: model.url });
  project = user.project;
  const cleanUp = () => user.remove().finally(() => model.close());
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => void cleanUp().finally(() => process.exit(130)));

  print(colour.bold('Muster demo'));
  print(`A real MCP client drives the real Claude Code (${programs.claude}).`);
  print('The model is scripted and runs on this machine, so no account or network is used.');
  try {
    const { client } = await user.connect();
    await showMainJob(new Stage(client), project);
    await client.close();
  } finally {
    await cleanUp();
  }
  print(`\n${tick(`Done in ${((Date.now() - startedAt) / 1000).toFixed(1)} s. Nothing was left behind.`)}`);
  print('Next: `muster setup` adds Muster to Claude Desktop, and `muster doctor` checks your own Claude Code.');
}
