import { join } from 'node:path';
import { beforeEach, expect, inject, onTestFinished } from 'vitest';
import { startRig, writeFile } from './rig.ts';

export { bash, gate, hang, offline, overloaded, say, usageLimit, use } from './model.ts';
export { CLAUDE, isRunning, writeFile } from './rig.ts';

/** A rig that ends with the running test. */
export async function createRig(options = {}) {
  const rig = await startRig({ remote: inject('remote'), ...options });
  onTestFinished(() => rig.close());
  return { ...rig, person: (agent) => personAt(rig, agent) };
}

/** Call it at the top of a file whose rigs have a `subscriber`. */
export function skipUnlessIsolated() {
  const reason = inject('notIsolated');
  beforeEach(({ skip }) =>
    skip(Boolean(reason), `A made-up login needs a network of only loopback, and ${String(reason)}`),
  );
}

/** A rig whose Claude Code asks whether to trust the folder. */
export async function untrustedRig(options = {}) {
  const rig = await createRig(options);
  writeFile(join(rig.home, '.claude.json'), JSON.stringify({ hasCompletedOnboarding: true }));
  return rig;
}

/** A rig with Agent_1 running. */
export async function rigWithAgent(options = {}, agentOptions = {}) {
  const rig = await createRig(options);
  const agent = await rig.agent(agentOptions);
  return { rig, agent, person: rig.person(agent) };
}

/** What someone at the agent's tab can do. */
export function personAt({ tmux }, { agent_id }) {
  const target = ['-t', `=${agent_id}:`];
  const screen = () => tmux('capture-pane', '-p', ...target);
  const sees = (text) => expect.poll(screen).toMatch(text);
  const press = (key) => tmux('send-keys', ...target, key);
  const type = async (text) => {
    tmux('send-keys', ...target, '-l', text);
    await expect.poll(() => screen().split('❯').slice(1).join('')).toContain(text);
  };
  return {
    screen,
    sees,
    press,
    type,
    scroll: () => tmux('copy-mode', ...target),
    async enter(text) {
      await type(text);
      press('Enter');
    },
    async trustFolder() {
      await expect.poll(() => screen().includes('❯ Yes') || press('Down'), { interval: 500 }).toBe(true);
      press('Enter');
    },
  };
}

export const failure = (error_type, error) => ({ success: false, error_type, error: expect.stringMatching(error) });
