import { say, use } from '../test/support/model.ts';
import { COMPLETE, teamTool, withRepository } from '../test/support/repository.ts';

const TASKS = 12;
const MOST = { calls: 5, characters: 8000 };
const SUMMARY = 'Added the part and its test. The check passes, and nothing else has changed.';

/** The agents have only the built-in roles' rules, so any request would show as a task that does not land. */
function reply({ prompt, step }) {
  if (prompt.includes('Give your verdict'))
    return step === 0 ? teamTool('submit_review', { verdict: 'approve' }) : say('Approved.');
  const name = /Add (part-\d+)/.exec(prompt)?.[1];
  const handIn = { use: [{ ...COMPLETE.use[0], input: { summary: SUMMARY } }] };
  return [use('Write', { file_path: name, content: 'done' }), handIn][step] ?? say(SUMMARY);
}

/** What a chat on `muster mcp --brief` calls and reads, from no session to the report. */
export async function chat(startRig) {
  const rig = withRepository(await startRig({ fallback: reply }));
  const client = await rig.connect({}, ['--brief']);
  const [names, results] = [new Set(), []];
  const call = async (name, input) => {
    names.add(name);
    return results[results.push(await client.ok(name, input)) - 1];
  };
  const { session_id } = await call('create_session', {
    root_path: rig.project,
    team: 'default',
    check_command: 'true',
  });
  const title = (index) => `Add part-${index}`;
  const tasks = Array.from({ length: TASKS }, (_, index) => ({
    title: title(index),
    depends_on: index < 4 ? [] : [title(index - 4)],
  }));
  await call('add_tasks', { session_id, tasks });
  for (let wait = { timed_out: true }; wait.timed_out;) wait = await call('wait_for_agents', { since: wait.cursor });
  const { completed } = await call('get_report', { session_id });
  const landed = rig.git(rig.project, 'ls-tree', '--name-only', 'main').match(/^part-/gm) ?? [];
  if (completed.length !== TASKS || landed.length !== TASKS) throw new Error(`Only ${landed.length} tasks landed`);
  const characters = results.reduce((sum, result) => sum + JSON.stringify(result).length, 0);
  return [
    {
      work: 'A chat takes twelve tasks from no session, through review, to main and a report',
      measured: `${names.size} calls (repeated waits apart), ${characters.toLocaleString('en-US')} characters`,
      target: `at most ${MOST.calls} and ${MOST.characters.toLocaleString('en-US')}`,
      holds: names.size <= MOST.calls && characters <= MOST.characters,
    },
  ];
}
