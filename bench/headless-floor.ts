// The floor for headless agents: bare `claude -p`, on pipes of this process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { CLAUDE } from '../test/support/files.ts';

const FLAGS = '-p --verbose --input-format stream-json --output-format stream-json --permission-mode manual'.split(' ');

export const headlessFloor = (rig) => async () => {
  const env = { ...rig.env, ...rig.settings.agent_env, LANG: 'C.UTF-8' };
  const claude = spawn(CLAUDE, FLAGS, { cwd: rig.project, env, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: claude.stdout })[Symbol.asyncIterator]();
  return {
    async ask(content) {
      claude.stdin.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
      let line;
      while (line?.type !== 'result') line = JSON.parse((await lines.next()).value);
      if (line.result !== 'ok') throw new Error(`The floor replied ${JSON.stringify(line.result)}`);
    },
    end: () => claude.kill() && once(claude, 'exit'),
  };
};
