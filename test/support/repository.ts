import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash, say } from './model.ts';
import { writeFile } from './rig.ts';
import { COMPLETE, teamCalls } from './team-calls.ts';

export { COMPLETE, teamTool } from './team-calls.ts';

/** Makes the rig's project a git repository, and adds short forms for teamwork. */
export function withRepository(rig, folder = rig.project) {
  const git = (cwd, ...args) =>
    execFileSync('git', args, { cwd, env: { ...rig.env, HOME: rig.home }, encoding: 'utf8', stdio: 'pipe' }).trim();
  const commit = (cwd, file, content) => {
    writeFile(join(cwd, file), content);
    git(cwd, 'add', '--', file);
    git(cwd, 'commit', '-m', `Write ${file}`);
  };
  writeFile(join(rig.home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
  git(folder, 'init', '-b', 'main');
  commit(folder, 'shared.txt', 'first\n');
  return {
    ...rig,
    ...teamCalls(rig),
    git,
    commit,
    read: (file) => readFileSync(join(folder, file), 'utf8'),
    /** A task whose description has the agent run this script and complete it. */
    task: (title, script, more = {}) => ({
      title,
      description: rig.model.cue(runScript(rig, script), COMPLETE, say('Handed in.')),
      ...more,
    }),
  };
}

/** From a file, since Claude Code asks about some shell syntax even where Bash is allowed. */
export const runScript = (rig, script) =>
  bash(`sh ${writeFile(join(rig.root, 'scripts', crypto.randomUUID()), script)}`);
