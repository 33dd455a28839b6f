import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, test } from 'vitest';
import { createRig } from '../support/harness.ts';
import { CHECKOUT } from '../support/rig.ts';
import { readEverything } from '../support/stored-state.ts';
import { standIn } from './stand-in.ts';

const FIXTURES = join(CHECKOUT, 'test/fixtures/databases');

test.each(readdirSync(FIXTURES).filter((name) => name.endsWith('.db')))(
  '%s opens whole, and its agents work on',
  async (name) => {
    const rig = await createRig();
    const path = join(rig.state, 'muster.db');
    copyFileSync(join(FIXTURES, name), path);
    const expected = JSON.parse(readFileSync(join(FIXTURES, name.replace(/db$/, 'json')), 'utf8'));
    expect(await readEverything(rig)).toMatchObject(expected);
    expect(await rig.cliJson('audit', 'verify')).toMatchObject({ success: true });

    // The folder that the fixture was written in is gone.
    await rig.cli(['daemon', 'stop']);
    const oldFolder = expected.status.sessions[0].root_path;
    const move = (table) => `UPDATE ${table} SET data = replace(data, '${oldFolder}', '${rig.project}');`;
    new Sqlite(path).exec(`PRAGMA busy_timeout = 5000; ${move('sessions')} ${move('agents')}`);

    await rig.ok('start_new_agent_conversation', { agent_name: 'Agent_1' });
    const repeat = await rig.send('Agent_1', 'Study the PELICAN é 🎉', { idempotency_key: 'first' });
    expect(repeat.message_id).toBe(expected.messages.Agent_1.at(-1).message_id);
    await rig.ask('Agent_1', 'what now?');
    expect(rig.model.calls.at(-1).system).toMatch(/seabirds[^]*GANNET[^]*PELICAN/);
    await rig.ask('Agent_2', 'wake up');
    expect(rig.model.prompts()).toEqual(['what now?', 'still queued', 'wake up']);
    rig.configure({ claude_command: standIn(rig) });
    expect(await rig.ok('create_agent', { session_id: 'main' })).toMatchObject({ agent_name: 'Agent_4' });
  },
);
