import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFile } from '../support/harness.ts';

export const writeJson = (path, value) => writeFile(path, JSON.stringify(value));

/** Makes the project a repository with one commit, and returns its `git`. */
export function initRepository(rig) {
  writeFile(join(rig.home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
  const git = (...args) => execFileSync('git', args, { cwd: rig.project, env: rig.env, encoding: 'utf8' });
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('commit', '-q', '--allow-empty', '-m', 'Start');
  return git;
}

export async function agentAt(rig, security_level, more = {}) {
  const { root_path = rig.project, ...options } = more;
  const { session_id } = await rig.ok('create_session', { root_path, security_level, session_name: security_level });
  return rig.ok('create_agent', { session_id, ...options });
}

/** Has the agent take these steps, for a caller who allows everything for good. Gives each step's result. */
export async function attempt(rig, { agent_name }, ...steps) {
  const cue = rig.model.cue(...steps);
  const sent = await rig.send(agent_name, cue);
  let asked = 0;
  for (;;) {
    const [message] = await rig.settled(sent);
    if (message.state !== 'delivered' && message.state !== 'queued') {
      expect(message.state).toBe('answered');
      break;
    }
    for (const request of (await rig.status(agent_name)).requests) {
      asked += 1;
      await rig.allow(request, { remember: request.kind === 'permission' });
    }
  }
  const calls = rig.model.calls.filter(({ prompt, step }) => prompt.includes(cue) && step > 0);
  expect(calls).toHaveLength(steps.length);
  return { asked, results: calls.map(({ toolResults }) => toolResults.join()) };
}
