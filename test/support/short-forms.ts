/** Short forms for the commonest calls of one client. */
export function shortForms(callTool, sessionDefaults) {
  const call = (name, input = {}) =>
    callTool(name, name === 'create_session' ? { ...sessionDefaults, ...input } : input);
  const ok = async (name, input = {}) => {
    const outcome = await call(name, input);
    if (!outcome.success) throw new Error(`${name} failed with ${outcome.error_type}: ${outcome.error}`);
    return outcome;
  };
  const send = (agent_name, message, more = {}) =>
    ok('send_message_to_agent', { agent_name, message, prepend_adder: false, ...more });
  const agents = async () => (await ok('get_session_status')).sessions.flatMap((session) => session.agents);
  return {
    call,
    ok,
    send,
    ask: (name, message, more = {}) => send(name, message, { wait_for_response: true, timeout_seconds: 45, ...more }),
    agents,
    status: async (name = 'Agent_1') => (await agents()).find((agent) => agent.agent_name === name),
    control: (action, agent_name = 'Agent_1', more = {}) => ok('control_agent', { agent_name, action, ...more }),
    allow: ({ request_id }, more = {}) => ok('respond_to_request', { request_id, decision: 'allow', ...more }),
    /** These messages, in this order, once they have ended or need someone. */
    settled: async (...sent) =>
      (await ok('wait_for_agents', { message_ids: sent.map((message) => message.message_id), timeout_seconds: 45 }))
        .messages,
  };
}
