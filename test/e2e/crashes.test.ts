import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, CLAUDE, gate, isRunning, say, use, writeFile } from '../support/harness.ts';
import { TMUX } from '../support/rig.ts';
import { reusedRig, withAgent } from './shared-rig.ts';

const reuse = reusedRig();
const IS_LINUX = process.platform === 'linux';
const WITH_SHELL = { claude_config: { permission_mode: 'manual', allowed_tools: ['Bash'] } };

/** Claude Code writes its transcript a moment after a turn. */
async function saved(rig, text) {
  const folder = join(rig.home, '.claude/projects');
  const transcripts = () => readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
  await expect
    .poll(() =>
      transcripts()
        .map((name) => readFileSync(join(folder, name), 'utf8'))
        .join(),
    )
    .toContain(text);
}

async function restarted(rig, { process_id }) {
  await expect
    .poll(rig.status)
    .toMatchObject({ status: 'ACTIVE', process_id: expect.toSatisfy((pid) => pid !== process_id) });
  return rig.status();
}

test('after SIGKILL or SIGTERM the agent is back in its conversation, the cut-off message fails, and the queue goes on', async () => {
  const claude_config = { permission_mode: 'acceptEdits', model: 'haiku' };
  const { rig, agent } = await withAgent(await reuse(), { specialization: 'seabirds', claude_config });
  await rig.ask('Agent_1', rig.model.cue(say('I saw a PELICAN')));
  await saved(rig, 'I saw a PELICAN');
  for (const signal of ['SIGKILL', 'SIGTERM']) {
    const step = gate();
    const cutText = rig.model.cue(step);
    const write = use('Write', { file_path: join(rig.project, signal), content: '' });
    const sent = [await rig.send('Agent_1', cutText), await rig.send('Agent_1', rig.model.cue(write, say('back')))];
    await step.reached;
    process.kill((await rig.status()).process_id, signal);

    expect(await rig.settled(...sent)).toMatchObject([
      { state: 'failed', error: expect.stringContaining('may have been seen') },
      { response: 'back' },
    ]);
    expect(rig.model.prompts().filter((prompt) => prompt === cutText)).toHaveLength(1);
    expect(rig.model.calls.at(-1)).toMatchObject({
      history: expect.stringContaining('PELICAN'),
      system: expect.stringContaining('seabirds'),
      model: expect.stringContaining('haiku'),
    });
    expect(await rig.status()).toMatchObject({
      conversation_id: agent.conversation_id,
      warnings: [expect.stringContaining('restarted')],
    });
  }
  const { entries } = await rig.cliJson('audit');
  expect(entries.filter(({ operation }) => operation === 'agent_restarted')).toHaveLength(2);
});

test("an idle agent's death is noticed, and what the person had chosen outlasts it and a stop", async () => {
  const { rig, agent, person } = await withAgent(await reuse());
  await person.enter('/clear');
  await expect.poll(async () => (await rig.status()).conversation_id).not.toBe(agent.conversation_id);
  await person.enter('/model haiku');
  await person.sees(/Set model to/);
  // Claude Code saves the choice as the user's default, which would hide a failure to carry it over.
  rmSync(join(rig.home, '.claude/settings.json'), { force: true });
  person.press('BTab');
  await person.sees(/accept edits/);
  await rig.ask('Agent_1', rig.model.cue(say('I saw an OTTER')));
  await saved(rig, 'I saw an OTTER');
  const before = await rig.status();
  process.kill(agent.process_id, 'SIGKILL');
  // No call is made until the new process is there, so it is the daemon that noticed.
  await expect
    .poll(() => rig.tmux('display-message', '-p', '-t', `=${agent.agent_id}:`, '#{pane_pid}').trim())
    .not.toBe(`${agent.process_id}`);
  expect(await rig.ask('Agent_1', 'touch ran')).toMatchObject({ state: 'answered' });
  expect(existsSync(join(rig.project, 'ran'))).toBe(false);

  expect((await restarted(rig, agent)).conversation_id).toBe(before.conversation_id);
  const write = use('Write', { file_path: join(rig.project, 'unasked'), content: '' });
  expect(await rig.ask('Agent_1', rig.model.cue(write))).toMatchObject({ state: 'answered' });
  expect(rig.model.calls.at(-1)).toMatchObject({
    history: expect.stringContaining('OTTER'),
    model: expect.stringContaining('haiku'),
  });
  expect((await rig.status()).cost_usd).toBeGreaterThan(before.cost_usd);

  // No prompt follows this choice.
  person.press('BTab');
  await person.sees(/plan mode/);
  await rig.control('stop');
  await rig.control('resume');
  await person.sees(/plan mode/);
});

test.runIf(IS_LINUX)("a crash at level HIGH leaves neither a process nor the sandbox's placeholders", async () => {
  const rig = await reuse();
  execFileSync('git', ['init', '-q'], { cwd: rig.project, env: rig.env });
  await rig.session({ security_level: 'HIGH' });
  const agent = await rig.agent({ claude_config: {} });
  await rig.send('Agent_1', rig.model.cue(bash('touch began; tail -f began')));
  const present = () => ['began', '.bashrc', '.git/config.lock'].filter((name) => existsSync(join(rig.project, name)));
  await expect.poll(present).toHaveLength(3);
  process.kill(agent.process_id, 'SIGKILL');
  await restarted(rig, agent);
  expect([present(), (await rig.strays()).filter((args) => args.includes('tail -f'))]).toEqual([['began'], []]);
});

/** Leaves running a detached, a nohup and a background child, and on Linux one with no environment. Gives their ids. */
async function startChildren(rig) {
  const child = (name) => `sh -c 'trap "" TERM HUP; echo $$ > ${name}.pid; exec sleep 600'`;
  const names = ['detached', 'nohup', 'background'];
  const server = `env -i setsid -f sh -c 'echo $$ > server.pid; exec sleep 600' >/dev/null 2>&1`;
  writeFile(join(rig.project, 'serve.sh'), IS_LINUX ? server : '');
  if (IS_LINUX) names.push('server');
  for (const name of names) rmSync(join(rig.project, `${name}.pid`), { force: true });
  const detach = `perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' ${child('detached')} >/dev/null 2>&1; nohup ${child('nohup')} >/dev/null 2>&1 &`;
  const sent = await rig.ask(
    'Agent_1',
    rig.model.cue(bash(detach), bash('sh serve.sh'), bash(child('background'), { run_in_background: true })),
  );
  for (let { requests } = sent; requests.length > 0;) {
    await rig.allow(requests[0]);
    [{ requests }] = (await rig.ok('wait_for_agents')).agents;
  }
  const pids = () => names.map((name) => Number(readFileSync(join(rig.project, `${name}.pid`), 'utf8')));
  await expect.poll(() => Promise.all(pids().map(isRunning))).toEqual(names.map(() => true));
  return pids();
}

// This comes last, since the user's own Claude Code goes on running.
test("a crash and a delete leave none of the agent's processes, and touch neither another agent's nor the user's own", async () => {
  const { rig, agent } = await withAgent(await reuse(), WITH_SHELL);
  const neighbour = await rig.agent();
  const theirs = (...args) =>
    execFileSync(TMUX, ['-S', join(rig.root, 'theirs.sock'), ...args], {
      env: { ...rig.env, ...rig.settings.agent_env },
      encoding: 'utf8',
    });
  const pid = Number(
    theirs('new-session', '-d', '-P', '-F', '#{pane_pid}', '-c', rig.project, CLAUDE, '--name', 'Agent_1'),
  );
  const crash = async () => {
    process.kill(agent.process_id, 'SIGKILL');
    await restarted(rig, agent);
  };
  for (const end of [crash, () => rig.ok('delete_agent', { agent_name: 'Agent_1' })]) {
    const children = await startChildren(rig);
    await end();
    expect(await Promise.all(children.map(isRunning))).toEqual(children.map(() => false));
  }
  expect(await rig.status('Agent_2')).toMatchObject({ activity: 'idle', process_id: neighbour.process_id });

  await rig.ok('delete_agent', { agent_name: 'Agent_2' });
  await expect.poll(async () => (await rig.strays()).filter((args) => !args.endsWith('--name Agent_1'))).toEqual([]);
  expect([await isRunning(pid), readdirSync(join(rig.state, 'agents'))]).toEqual([true, []]);
});
