// One session with many agents, for finding out how the daemon's work grows with their number.
import assert from 'node:assert/strict';
import { say, use } from '../support/model.ts';
import { shortForms } from '../support/short-forms.ts';
import { COMPLETE } from '../support/team-calls.ts';
import { PROJECT } from './world/host.ts';
import { Repository } from './world/repository.ts';
import { World } from './world/world.ts';

const MOST_TASKS_IN_A_CALL = 1000;
const MOST_WAITS = 100;
const STARTS_AT_ONCE = 10;
/** Long enough that the work lands in several batches. */
const THINKING_MS = 5000;

const sorted = (texts) => texts.toSorted((a, b) => a.localeCompare(b));

/** For tasks that each write a file of their own. It never goes through the base's whole history. */
class RoomyRepository extends Repository {
  #heights = new Map();

  addToBase(commit) {
    for (const edit of commit.edits) this.#heights.set(edit, this.commits.length + 1);
    return super.addToBase(commit);
  }

  commit({ edits, seen }) {
    return super.commit({ edits: edits.slice(-1), seen });
  }

  unmerged(work, height = this.height) {
    return work?.edits.filter((edit) => !(this.#heights.get(edit) <= height)) ?? [];
  }

  treeOf({ edits, seen }) {
    return `t${seen}.${edits.length}.${edits.at(-1)?.file}`;
  }

  conflictOf() {
    return false;
  }
}

/** Every agent takes tasks, in a worktree whose work is checked and merged by Muster. */
export async function startCrowd(size) {
  const briefed = [];
  const answerTurn = ({ prompt, step }) => {
    const [file] = /part-\d+/.exec(prompt);
    if (step === 0) briefed.push(file);
    return [use('Write', { file_path: file, content: '' }), COMPLETE][step] ?? say('Handed in.');
  };
  const world = new World(1, { answerTurn }, { tabs: 'none', max_agents: size, max_agents_per_session: size });
  world.faults.thinkingMs = THINKING_MS;
  const repository = (world.local.repository = new RoomyRepository());
  const { ok } = shortForms(async (name, input) => {
    const call = { outcome: undefined };
    void world.call(name, input).then((outcome) => (call.outcome = outcome));
    while (!call.outcome) await world.time.step();
    return call.outcome;
  }, {});
  const session = { root_path: PROJECT, session_name: 'main', auto_merge: true, check_command: 'npm test' };
  const { session_id } = await ok('create_session', session);
  const worker = { session_id, take_tasks: true, worktree: true, claude_config: { permission_mode: 'acceptEdits' } };
  const created = [];
  for (let asked = 1; asked <= size; asked++) {
    void world.call('create_agent', worker).then((outcome) => created.push(outcome));
    while (asked - created.length >= STARTS_AT_ONCE) await world.time.step();
  }
  while (created.length < size) await world.time.step();
  const rest = async () => {
    for (let waits = 1; (await ok('wait_for_agents')).timed_out; waits++) assert.ok(waits < MOST_WAITS);
  };
  await rest();
  assert.equal(world.claudes.length, size);

  const files = [];
  return {
    world,
    /** Adds tasks and waits for the team, as a caller does. Each task waits for the one `width` before it. */
    async work(count, { width = Infinity } = {}) {
      const tasks = Array.from({ length: count }, (_, index) => {
        const number = files.push(`part-${files.length + 1}`);
        return { title: files.at(-1), depends_on: index < width ? [] : [`TASK_${number - width}`] };
      });
      while (tasks.length > 0) await ok('add_tasks', { session_id, tasks: tasks.splice(0, MOST_TASKS_IN_A_CALL) });
      await rest();
    },
    assertEachDoneOnce() {
      assert.deepEqual(world.daemon.team.store.tasks.counts(session_id), { COMPLETE: files.length });
      assert.deepEqual(sorted(briefed), sorted(files));
      assert.deepEqual(sorted(repository.landed.map(({ file }) => file)), sorted(files));
      assert.deepEqual(world.defects, []);
    },
  };
}
