// Claude Code writes the mod API's declarations beside a mod when it loads one in a terminal. They are
// Anthropic's, so they are not committed: this has the installed Claude Code write them for the type checker.
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { startScriptedModel } from '../src/cli/demo/scripted-model.ts';
import { createThrowawayUser } from '../src/cli/demo/throwaway-user.ts';
import { localHost } from '../src/host/local-host.ts';
import { Machine } from '../src/host/machine.ts';
import { poll } from '../src/host/poll.ts';
import { bridgeFiles } from '../src/programs/claude/launch-files.ts';

const target = 'bridge/.types';
const stamp = join(target, 'version');
const { version } = JSON.parse(readFileSync('node_modules/@anthropic-ai/claude-code/package.json', 'utf8'));

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== version) {
  const claude = resolve('node_modules/.bin/claude');
  const model = await startScriptedModel(() => ({ say: 'ok' }));
  const user = await createThrowawayUser({ muster: '', claude, modelUrl: model.url });
  try {
    const { folder, files } = bridgeFiles(user.state, 'export function register() {}');
    await localHost.writeFiles(files);
    const tmux = await new Machine(localHost, user.state, { ...user.env, ...user.settings.agent_env }).tmux();
    await tmux.start(
      'types',
      ['/bin/sh', '-c', 'cd "$1" && exec "$2" --plugin-dir "$3"', 'sh', user.project, claude, folder],
      { reuse: false },
    );
    const written = ['claude-code', 'claude-code-tools', 'claude-code-mcp'].map((name) =>
      join(folder, '.claude-plugin/types', name, 'index.d.ts'),
    );
    const isWhole = (path: string) => existsSync(path) && /\n}\s*$|export {};?\s*$/.test(readFileSync(path, 'utf8'));
    if (!(await poll(async () => written.every(isWhole), 60_000))) {
      throw new Error(`Claude Code wrote no declarations. Its screen:\n${await tmux.screen('types')}`);
    }
    rmSync(target, { recursive: true, force: true });
    for (const path of written)
      cpSync(dirname(path), join(target, dirname(path).split('/').at(-1) ?? ''), { recursive: true });
    writeFileSync(stamp, version);
  } finally {
    await user.remove();
    model.close();
  }
}
