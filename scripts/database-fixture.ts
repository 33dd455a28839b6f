// Has this build write a database, and keeps it with what the tools read from it. Run it once for each format
// that is released; test/e2e/released-databases.test.ts then makes every later build open it.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MIGRATIONS } from '../src/store/migrations.ts';
import { bash, say } from '../test/support/model.ts';
import { startRig } from '../test/support/rig.ts';
import { readEverything } from '../test/support/stored-state.ts';

const target = `test/fixtures/databases/format-${MIGRATIONS.length}`;
if (existsSync(`${target}.db`)) throw new Error(`${target}.db exists, and a fixture is never rewritten.`);

const rig = await startRig();
try {
  await rig.agent({ specialization: 'seabirds', system_prompt_suffix: 'Mind the GANNET.', budget_usd: 5 });
  await rig.ask('Agent_1', 'Study the PELICAN é 🎉', { idempotency_key: 'first' });
  await rig.ask('Agent_1', rig.model.cue(say('a reply with a NUL \0 inside')));
  await rig.ask('Agent_1', rig.model.cue({ status: 400, message: 'a failure' }));
  await rig.ok('clear_agent_conversation', { agent_name: 'Agent_1' });
  await rig.agent();
  await rig.ask('Agent_2', rig.model.cue(bash('touch never')));
  await rig.send('Agent_2', 'still queued');
  await rig.control('stop', 'Agent_2');
  await rig.ok('delete_agent', { agent_name: (await rig.agent()).agent_name });
  const tasks = [
    { title: 'Count the TERNS', description: 'All of them' },
    { title: 'Report', depends_on: ['Count the TERNS'] },
  ];
  await rig.ok('add_tasks', { session_id: 'main', tasks });
  const expected = await readEverything(rig);
  await rig.cli(['daemon', 'stop']);
  mkdirSync('test/fixtures/databases', { recursive: true });
  copyFileSync(join(rig.state, 'muster.db'), `${target}.db`);
  writeFileSync(`${target}.json`, `${JSON.stringify(expected, null, 1)}\n`);
} finally {
  await rig.close();
}
