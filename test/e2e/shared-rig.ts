import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, inject, onTestFailed } from 'vitest';
import { personAt } from '../support/harness.ts';
import { startRig, writeFile } from '../support/rig.ts';

/**
 * One MCP server and daemon for the tests of a file. The result gives a test that rig, with no call of the model on
 * record, and emptied of all that earlier tests made but the audit log. A test that fails does not pass it on.
 *
 * Tests in a row that pass the same `prepare` also share what it made, so each must leave that at rest.
 */
export function reusedRig(options = {}) {
  let rig, empty, prepared;
  const close = async () => {
    await rig?.close();
    rig = undefined;
  };
  afterAll(close);
  return async (prepare) => {
    onTestFailed(close);
    if (!rig || !prepare || prepare !== prepared) {
      if (rig) await empty();
      else ({ rig, empty } = await startEmptiable(options));
      prepared = prepare;
      await prepare?.(rig);
    }
    rig.model.calls.length = 0;
    return rig;
  };
}

/** One rig for several tests of a file, each of which leaves it at rest. `prepare` runs once. */
export function sharedRig(prepare = () => {}, options = {}) {
  const reuse = reusedRig(options);
  return () => reuse(prepare);
}

/** As `rigWithAgent` gives it. */
export async function withAgent(rig, agentOptions = {}) {
  const agent = await rig.agent(agentOptions);
  return { rig, agent, person: rig.person(agent) };
}

const IS_MUSTERS = /^(state-worktrees|\.muster-remote)$/;

async function startEmptiable(options) {
  const rig = await startRig({ remote: inject('remote'), ...options });
  const folders = [rig.root, rig.home, rig.project].map((folder) => ({ folder, own: readdirSync(folder) }));
  const claudeFile = join(rig.home, '.claude.json');
  const claudeState = readFileSync(claudeFile);
  let agentCount = 0;
  const empty = async () => {
    rig.configure(options.settings ?? {});
    for (const { session_id } of (await rig.ok('get_session_status')).sessions)
      await rig.ok('delete_session', { session_id, force: true });
    rig.forgetSession();
    agentCount = 0;
    for (const { folder, own } of folders)
      for (const name of readdirSync(folder))
        if (!own.includes(name) && !IS_MUSTERS.test(name))
          rmSync(join(folder, name), { recursive: true, force: true, maxRetries: 3 });
    writeFile(claudeFile, claudeState);
    rig.model.failAll(null);
    rig.model.errands.length = 0;
  };
  return {
    empty,
    rig: {
      ...rig,
      person: (agent) => personAt(rig, agent),
      // Muster's own numbers would go on from the test before.
      agent: (more = {}) => rig.agent({ agent_name: `Agent_${++agentCount}`, ...more }),
    },
  };
}
