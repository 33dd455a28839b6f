import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { folderEnvironment } from '../../src/programs/claude/folder-environment.ts';
import { bash, createRig, writeFile } from '../support/harness.ts';
import { withRepository } from '../support/repository.ts';

const locate = (name) =>
  spawnSync('/bin/sh', ['-c', 'command -v "$1"', 'sh', name], { encoding: 'utf8' }).stdout.trim();
const [DIRENV, MISE] = ['direnv', 'mise'].map(locate);

test.runIf(DIRENV)('an agent has what an allowed .envrc sets, or a warning that says why not', async () => {
  const rig = withRepository(await createRig({ path: [dirname(DIRENV)] }));
  const look = (place) =>
    folderEnvironment(localHost, rig.env, { workingDirectory: rig.project, level: 'MEDIUM', ...place });
  writeFile(
    join(rig.project, '.envrc'),
    `touch ran; export FLOUR='rye $(x)' DISABLE_AUTOUPDATER=no ANTHROPIC_API_KEY=for-the-app`,
  );
  expect(await look()).toEqual({ env: rig.env, warnings: [expect.stringContaining('direnv allow')] });

  execFileSync(DIRENV, ['allow'], { cwd: rig.project, env: rig.env });
  expect(await look({ level: 'HIGH' })).toEqual({ env: rig.env, warnings: [expect.stringContaining('level HIGH')] });
  expect(existsSync(join(rig.project, 'ran'))).toBe(false);

  const worktree = join(rig.root, 'worktree');
  rig.git(rig.project, 'worktree', 'add', worktree);
  expect((await look({ workingDirectory: worktree, inWorktree: true })).warnings).toEqual([
    expect.stringContaining('its worktree has no such file'),
  ]);

  expect(await rig.worker({ worktree: false })).toMatchObject({
    status: 'ACTIVE',
    warnings: [expect.stringContaining('lacks the ANTHROPIC_API_KEY')],
  });
  await rig.ask('Agent_1', rig.model.cue(bash('printenv FLOUR; printenv DISABLE_AUTOUPDATER')));
  expect(rig.model.toolResults()).toContain(String.raw`rye $(x)\n1`);
});

test.runIf(MISE)('the same goes for a mise.toml', async () => {
  const rig = await createRig({ path: [dirname(MISE)], env: { MISE_OFFLINE: '1' } });
  const look = () => folderEnvironment(localHost, rig.env, { workingDirectory: rig.project, level: 'MEDIUM' });
  writeFile(join(rig.project, 'mise.toml'), '[env]\nFLOUR = "rye"\n');
  expect(await look()).toEqual({ env: rig.env, warnings: [expect.stringContaining('mise trust')] });
  execFileSync(MISE, ['trust'], { cwd: rig.project, env: rig.env, stdio: 'pipe' });
  expect(await look()).toMatchObject({ env: { FLOUR: 'rye' }, warnings: [] });
});
