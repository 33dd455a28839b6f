import { setImmediate } from 'node:timers/promises';
import { PROJECT } from '../world/host.ts';
import { NO_FAULTS, World } from '../world/world.ts';
import { checkAtRest, whyNotAtRest } from './at-rest.ts';
import { RandomModel } from './model.ts';
import { movesFor } from './moves.ts';
import { Promises } from './promises.ts';

const MOVES = { least: 15, most: 45 };
const MOST_AGENTS = 4;
/** Longer than the longest pause of a hold. */
const LONGEST_SETTLING_MS = 45 * 60_000;
const MOST_STEPS = 1_000_000;
const TRACE_LINES = 60;
const OPTIONS = { permission_mode: 'acceptEdits', allowed_tools: ['Bash'] };

/** One seed's story: random moves, and then calm until everything has come to rest. */
class Run {
  #created = 0;
  #pending = new Set();
  #mendings = new Set();

  constructor(seed) {
    this.world = new World(seed, null, { max_agents: MOST_AGENTS });
    const { world } = this;
    this.random = world.random;
    this.promises = new Promises(world);
    this.model = world.model = new RandomModel(this.random, (name) => this.promises.newText(name));
    this.host = this.random.chance(0.4) ? world.box : world.local;
    world.forge = this.host.forge;
  }

  async play() {
    const { world, random, host } = this;
    if (random.chance(0.2)) world.configure({ max_agents: MOST_AGENTS, park_after_minutes: 0.05 });
    host.trustsProject = random.chance(0.85);
    host.judge = () => ({ passed: this.model.isCalm || random.chance(0.7), log: '1 test failed' });
    host.forge.ci = () => (this.model.isCalm || random.chance(0.7) ? 'success' : 'failure');
    host.forge.rules.status = 'ci';
    await this.call('create_session', {
      root_path: PROJECT,
      session_name: 'main',
      host: host.name ?? undefined,
      check_command: random.chance(0.6) ? 'npm test' : undefined,
      auto_merge: random.chance(0.7),
      require_review: random.chance(0.3),
      landing: random.chance(0.35) ? 'pull_request' : 'local',
    });
    Object.assign(world.faults, {
      loss: random.pick([0, 0, 0.02, 0.1]),
      repeats: random.pick([0, 0.1]),
      badStarts: random.pick([0, 0, 0.1]),
      latencyMs: random.pick([10, 100, 1000]),
      thinkingMs: random.pick([200, 5000]),
    });
    const created = Promise.all([this.createAgent(), this.createAgent()]);
    if (random.chance(0.85)) await created;
    if (random.chance(0.5)) void this.addTasks();
    const [moves, paceMs] = [movesFor(random), random.pick([1500, 5000, 15_000])];
    for (let left = random.between(MOVES.least, MOVES.most); left > 0; left--) {
      await world.time.sleep(random.delay(paceMs));
      void this.#guarded(() => random.weighted(moves).play(this));
    }
    await this.#calmDown();
    await checkAtRest(this);
  }

  async #guarded(play) {
    try {
      await play();
    } catch (error) {
      this.world.defects.push(error);
    }
  }

  async call(operation, input = {}) {
    const { world, promises } = this;
    const label = `${operation} ${Object.values(input)
      .map((value) => JSON.stringify(value))
      .join(' ')}`;
    world.note(`call ${label}`);
    const call = promises.called(operation, input);
    this.#pending.add(call);
    const outcome = await world.call(operation, input);
    this.#pending.delete(call);
    world.note(
      `${outcome.success ? 'done' : 'fail'} ${label} → ${outcome.error ?? outcome.status ?? outcome.state ?? 'ok'}`,
    );
    promises.answered(call, outcome);
    return outcome;
  }

  /** The agents that a client may have heard of. */
  get names() {
    const known = this.world.daemon?.team.store.agents.all().map(({ name }) => name);
    return known?.length > 0 ? known : ['Agent_1', 'Agent_2'];
  }

  async createAgent() {
    const { random } = this;
    const agent_name = `Agent_${++this.#created}`;
    const worktree = random.chance(0.75);
    const role = {
      worktree,
      take_tasks: random.chance(0.75),
      take_reviews: worktree && random.chance(0.4),
      fresh_context: random.chance(0.25),
    };
    const budget = random.chance(0.1) ? { budget_usd: 0.05 } : {};
    await this.call('create_agent', { session_id: 'main', agent_name, claude_config: OPTIONS, ...role, ...budget });
  }

  addTasks() {
    const tasks = [
      { title: 'First' },
      { title: 'Second', depends_on: this.random.chance(0.5) ? ['First'] : [] },
      { title: 'Third' },
    ];
    return this.call('add_tasks', { session_id: 'main', tasks });
  }

  async answerRequests() {
    const { sessions = [] } = await this.call('get_session_status');
    for (const { request_id, options } of sessions.flatMap(({ agents }) =>
      agents.flatMap(({ requests }) => requests),
    )) {
      const answer = options ? { option: options[0] } : { decision: this.random.pick(['allow', 'deny']) };
      await this.call('respond_to_request', { request_id, ...answer });
    }
  }

  /** The watchdog, or the next client, starts another. */
  killDaemon() {
    this.world.killDaemon();
    this.mendLater(this.random.delay(20_000), () => this.world.startDaemon());
  }

  killDaemonAfter(commits) {
    this.world.disk.onCommit = () => --commits === 0 && this.killDaemon();
  }

  mendLater(ms, mend) {
    const once = () => this.#mendings.delete(once) && mend();
    this.#mendings.add(once);
    this.world.time.after(ms, once);
  }

  async #calmDown() {
    const { world } = this;
    world.note('the faults stop');
    world.disk.onCommit = () => {};
    Object.assign(world.faults, NO_FAULTS);
    this.model.isCalm = true;
    for (const mend of this.#mendings) mend();
    const giveUpAt = world.time.awake + LONGEST_SETTLING_MS;
    // A state that only looks restful, as between a death and the look that finds it, does not last.
    for (let pauseMs = 500, calmSince = world.time.awake; world.time.awake - calmSince < 4000; pauseMs *= 1.2) {
      await world.time.sleep(Math.min(pauseMs, 60_000));
      const unrest = this.#pending.size > 0 ? 'a call is unanswered' : whyNotAtRest(world);
      if (unrest) calmSince = world.time.awake;
      if (unrest && world.time.awake > giveUpAt) throw new Error(`It never came to rest: ${unrest}`);
    }
  }
}

/** Null if every promise held. Otherwise it gives the broken promise, with the end of the story. */
export async function simulate(seed, { traceLines = TRACE_LINES } = {}) {
  const run = new Run(seed);
  const { world, promises } = run;
  let isOver = false;
  const noteDefect = (error) => world.defects.push(error);
  process.on('unhandledRejection', noteDefect);
  run.play().then(() => (isOver = true), noteDefect);
  try {
    for (let steps = 0; !isOver && world.defects.length === 0; steps++) {
      if (steps > MOST_STEPS) throw new Error('It spins');
      await world.time.step();
      promises.checkStep();
    }
  } catch (error) {
    noteDefect(error);
  }
  const { trace } = world;
  const story = trace.slice(-traceLines);
  world.close();
  // Node reports unhandled rejections, and frees native memory, only between two turns of its event loop.
  await setImmediate();
  process.off('unhandledRejection', noteDefect);
  const cause = world.defects[0]?.stack.split('\n').slice(0, 4).join('\n').slice(0, 2000);
  return { failure: cause ? [`Seed ${seed}: ${cause}`, ...story].join('\n') : null, trace };
}
