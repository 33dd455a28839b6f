/** Everything that the tools and commands can read of a user's stored state. */
export async function readEverything(rig) {
  const status = await rig.ok('get_session_status');
  delete status.execution_duration_ms;
  const messages = {};
  for (const { agent_name } of status.sessions.flatMap(({ agents }) => agents)) {
    messages[agent_name] = (await rig.ok('read_agent', { agent_name })).messages;
  }
  return { status, messages, audit: (await rig.cliJson('audit')).entries };
}
