import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { localHost } from '../../src/host/local-host.ts';
import { CLAUDE, createRig, failure, say, use, writeFile } from '../support/harness.ts';
import { startModel } from '../support/model.ts';

const PREFIX = 'mcp__muster__';
const muster = (name, input) => use(PREFIX + name, input);

/** A tool's result as Claude Code hands it to its model. */
function resultOf({ toolResults }) {
  const { content, is_error: isError = false } = JSON.parse(toolResults[0]);
  const text = typeof content === 'string' ? content : content[0].text;
  return { isError, ...JSON.parse(text.split('\n')[0]) };
}

test('Claude Code, given the entry that setup prints, leads an agent from its creation to its deletion', async () => {
  const rig = await createRig();
  const config = writeFile(join(rig.root, 'mcp.json'), (await rig.cli(['setup', '--print'])).stdout);
  const message = `Say "héllo" ${rig.model.cue(say('Héllo from the agent'))}`;
  // Not a cue: loading a tool adds text that the scripted model would take for a new prompt.
  const steps = [
    use('ToolSearch', { query: `select:${PREFIX}create_agent` }),
    muster('create_agent', { session_id: 'main' }),
    muster('create_session', { root_path: rig.project, session_name: 'main' }),
    muster('create_agent', { session_id: 'main', claude_config: { permission_mode: 'manual' } }),
    muster('send_message_to_agent', { agent_name: 'Agent_1', message, prepend_adder: false }),
    (call) => muster('wait_for_agents', { message_ids: [resultOf(call).message_id], timeout_seconds: 45 }),
    muster('delete_session', { session_id: 'main' }),
    say('All done'),
  ];
  const lead = await startModel((call) => {
    const step = steps.shift();
    return typeof step === 'function' ? step(call) : step;
  });
  onTestFinished(() => lead.close());

  const flags = ['--mcp-config', config, '--permission-mode', 'manual', '--allowedTools', 'mcp__muster'];
  const run = await localHost.run([CLAUDE, '--print', 'Lead the team', ...flags], {
    env: { ...rig.env, ...rig.settings.agent_env, ANTHROPIC_BASE_URL: lead.url },
    cwd: rig.project,
    timeoutMs: 90_000,
  });
  expect(run).toMatchObject({ code: 0, stdout: 'All done\n' });

  // At first its model is told only the tools' names and the server's instructions.
  const [first, loaded, ...later] = lead.calls;
  const { tools } = await rig.client.listTools();
  for (const { name } of tools) expect(first.history).toContain(PREFIX + name);
  expect(first.system + first.history).toContain('get_session_status shows what exists');
  expect(loaded.tools).toContain(`${PREFIX}create_agent`);
  expect(later.map(resultOf)).toMatchObject([
    { isError: true, ...failure('ValidationError', /create_session/) },
    { isError: false, session_name: 'main' },
    { isError: false, agent_name: 'Agent_1' },
    { isError: false, message_id: expect.any(String) },
    { isError: false, messages: [{ state: 'answered', response: 'Héllo from the agent' }] },
    { isError: false, deleted_agents: ['Agent_1'] },
  ]);
  expect(rig.model.prompts()).toEqual([message]);
});
