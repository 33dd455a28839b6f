import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelCall, ModelReply } from './scripted-model.ts';
import type { Stage } from './stage.ts';

const GREETING = 'export const greet = (name) => `Hello, ${name}!`;\n';

export function mainJobScript({ prompt, step, system }: ModelCall, project: string): ModelReply {
  if (prompt.includes('Add a greeting')) {
    const write = { tool: 'Write', input: { file_path: join(project, 'greet.js'), content: GREETING } };
    return step === 0 ? { use: [write] } : { say: 'I added greet() in greet.js.' };
  }
  // Both answers come from the system prompt that Claude Code really sent.
  if (prompt.includes('Who are you?')) return { say: `I am ${/You are (Agent_\d+)/.exec(system)?.[1]}.` };
  return { say: `I was working on ${/^Files that you read or wrote:\n- (.*)/m.exec(system)?.[1] ?? 'nothing'}.` };
}

export async function showMainJob(stage: Stage, project: string): Promise<void> {
  const ask = (agent_name: string, message: string) =>
    stage.call(
      'send_message_to_agent',
      { agent_name, message, wait_for_response: true },
      ({ response, requests }) =>
        `"${message}" → ${requests[0] ? `asks to use ${requests[0].summary.replace(`${project}/`, '')}` : `"${response}"`}`,
    );

  stage.scene('Create a session and two agents');
  await stage.call(
    'create_session',
    { root_path: project, session_name: 'demo' },
    (session) => `${session.session_name}, in ${session.root_path}`,
  );
  for (const specialization of ['features', 'reviews']) {
    const order = { session_id: 'demo', specialization, claude_config: { permission_mode: 'manual' as const } };
    await stage.call(
      'create_agent',
      order,
      (agent) => `${agent.agent_name} is ${agent.status}, as process ${agent.process_id}`,
    );
  }
  await ask('Agent_2', 'Who are you?');

  stage.scene('Change a file, behind a permission request');
  const file = join(project, 'greet.js');
  const { message_id, requests } = await ask('Agent_1', 'Add a greeting');
  stage.confirm(requests.length === 1 && !existsSync(file), 'Nothing is written while the request is open');
  await stage.call(
    'respond_to_request',
    { request_id: requests[0]?.request_id ?? '', decision: 'allow' },
    () => 'allowed',
  );
  await stage.call('wait_for_agents', { message_ids: [message_id] }, ({ messages }) => `"${messages[0]?.response}"`);
  stage.confirm(readFileSync(file, 'utf8') === GREETING, 'greet.js is on disk');

  stage.scene('Clear the conversation, and start a new one with its context');
  const agent = { agent_name: 'Agent_1' };
  await stage.call(
    'clear_agent_conversation',
    agent,
    (cleared) => `${cleared.status}, keeping ${cleared.preserved_state?.context.active_files.join(', ')}`,
  );
  await stage.call(
    'start_new_agent_conversation',
    agent,
    (started) => `${started.status}, as process ${started.process_id}`,
  );
  const { response } = await ask('Agent_1', 'Where were we?');
  stage.confirm(response?.includes('greet.js') ?? false, 'The new conversation knows of greet.js');

  await stage.call(
    'delete_session',
    { session_id: 'demo' },
    ({ deleted_agents: names }) => `deleted ${names.join(' and ')}`,
  );
}
