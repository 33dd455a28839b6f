/** Everything that the tools and commands can read of a user's stored state. */
export async function readEverything(rig) {
  const status = await rig.ok('get_session_status');
  delete status.execution_duration_ms;
  const messages = {};
  for (const { agent_name } of status.sessions.flatMap(({ agents }) => agents)) {
    messages[agent_name] = (await rig.ok('read_agent', { agent_name })).messages;
  }
  const { tasks } = await rig.ok('list_tasks', { session_id: status.sessions[0].session_id });
  return { status, messages, tasks, audit: (await rig.cliJson('audit')).entries };
}
