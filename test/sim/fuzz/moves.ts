// What can happen next in a simulation. Each move has a weight, and each seed turns some of them off.
import { operationError } from '../../../src/core/errors.ts';
import { RateLimited } from '../../../src/core/passing-errors.ts';
import { offline, overloaded, usageLimit } from '../../support/model.ts';
import { TRUST_DIALOG } from '../world/claude.ts';

const move = (name, weight, play) => ({ name, weight, play });

/** A move that a client makes with one of the agents that it has heard of. */
const withAgent = (name, weight, play) => move(name, weight, (run) => play(run, run.random.pick(run.names)));

/** A move with an agent's work, named by the agent or by a task. */
const withWork = (name, weight, play) =>
  withAgent(name, weight, (run, agent_name) =>
    play(
      run,
      run.random.chance(0.6) ? { agent_name } : { session_id: 'main', task_id: `TASK_${run.random.between(1, 4)}` },
    ),
  );

/** What someone does to an open pull request. */
const atForge = (name, weight, play) =>
  move(name, weight, (run) => {
    const { forge } = run.host;
    const pull = run.random.pick(forge.pulls.filter(({ state }) => state === 'open'));
    if (!pull) return;
    run.world.note(`${name}: ${pull.branch}`);
    play(forge, pull, run);
  });

/** A move at the tab of a running agent, or against its process. */
const atTab = (name, weight, play) =>
  move(name, weight, (run) => {
    const claude = run.random.pick(run.world.claudes);
    if (!claude) return;
    run.world.note(`${name}: ${claude.launch.name}`);
    play(claude, run);
  });

/** A fault that is mended after a while. */
const spell = (name, weight, longestMs, begin) =>
  move(name, weight, (run) => {
    const { world, random } = run;
    world.note(`${name} begins`);
    const end = begin(run);
    run.mendLater(random.delay(longestMs) + 50, () => {
      world.note(`${name} ends`);
      end();
    });
  });

const control = (action, weight, more = () => ({})) =>
  withAgent(action, weight, (run, agent_name) => run.call('control_agent', { agent_name, action, ...more(run) }));

const CALLS = [
  withAgent('send', 14, (run, agent_name) => {
    const { random } = run;
    const input = {
      agent_name,
      message: run.promises.newText(agent_name),
      prepend_adder: random.chance(0.2),
      when: random.pick(['queue', 'queue', 'queue', 'steer', 'interrupt']),
      wait_for_response: random.chance(0.3),
    };
    if (!random.chance(0.2)) return run.call('send_message_to_agent', input);
    // Two clients send one message under one key.
    const keyed = { ...input, idempotency_key: input.message };
    return Promise.all([run.call('send_message_to_agent', keyed), run.call('send_message_to_agent', keyed)]);
  }),
  move('create', 2, (run) => run.createAgent()),
  control('stop', 3),
  control('resume', 3, ({ random }) =>
    random.pick([
      {},
      {},
      {},
      { claude_config: { model: 'opus' } },
      { take_tasks: random.chance(0.5), take_reviews: random.chance(0.5) },
    ]),
  ),
  control('interrupt', 2),
  control('compact', 1),
  control('cancel_queued', 1),
  withAgent('clear', 2, (run, agent_name) => run.call('clear_agent_conversation', { agent_name })),
  withAgent('start anew', 3, (run, agent_name) => run.call('start_new_agent_conversation', { agent_name })),
  withAgent('delete', 1.5, (run, agent_name) =>
    run.call('delete_agent', { agent_name, force: run.random.chance(0.7) }),
  ),
  move('delete session', 0.2, (run) =>
    run.call('delete_session', { session_id: 'main', force: run.random.chance(0.5) }),
  ),
  withWork('merge', 3, (run, work) => run.call('merge_work', { ...work, repair: run.random.chance(0.3) })),
  withWork('review and merge', 1.5, async (run, work) => {
    const { success, revision } = await run.call('review_work', work);
    if (success) await run.call('merge_work', { ...work, revision, strategy: 'squash' });
  }),
  withWork('call a merge off', 1, (run, work) => run.call('merge_work', { ...work, cancel: true })),
  withWork('request changes', 1, (run, work) => run.call('request_changes', { ...work, comments: 'Not yet' })),
  move('add tasks', 3, (run) => run.addTasks()),
  move('change a task', 1, (run) => {
    const status = run.random.pick(['NOT_STARTED', 'CANCELLED', 'BLOCKED', 'IN_PROGRESS', 'REVIEW']);
    return run.call('update_task', { session_id: 'main', task_id: `TASK_${run.random.between(1, 4)}`, status });
  }),
  move('answer what is blocked', 2, async (run) => {
    const { blocked = [] } = await run.call('get_report');
    for (const { task_id } of blocked)
      await run.call('update_task', { session_id: 'main', task_id, status: 'IN_PROGRESS', note: 'Yes' });
  }),
  move('change the rules', 1.5, (run) =>
    run.call('update_session', { session_id: 'main', disallowed_tools: [`Bash(rm ${run.random.between(1, 99)})`] }),
  ),
  move('change the budget', 1, (run) =>
    run.call('update_session', { session_id: 'main', budget_usd: run.random.pick([0.1, 0.3, 1000, 1000]) }),
  ),
  move('wait', 1, (run) => run.call('wait_for_agents', { timeout_seconds: 10 })),
  move('answer', 4, (run) => run.answerRequests()),
];

const PERSON = [
  atTab('the person types', 2, (claude) => claude.enter('A word from the person')),
  atTab('the person presses Esc', 4, (claude) => claude.pressEscape()),
  atTab('the person exits', 1.5, (claude) => void claude.leave({ byPerson: true })),
  atTab('the person clears', 0.5, (claude) => claude.switchConversation()),
  atTab("the person resumes a teammate's conversation", 0.5, (claude, { world, random }) =>
    claude.switchConversation(random.pick(world.claudes.filter(({ bridge }) => bridge?.storedSeq))?.conversationId),
  ),
  atTab('the person opens a panel', 0.5, (claude) => claude.openDialog({ text: '/config' })),
  atTab('the person answers', 1, (claude) => {
    claude.turn?.request?.decide({ behavior: 'allow' });
    claude.choose(TRUST_DIALOG.text, TRUST_DIALOG.options[0]);
  }),
  atTab('a dialog opens', 0.5, (claude) => claude.openDialog({ text: 'Go on?', options: ['Yes', 'No'] })),
  move('the person commits', 1, ({ host, random }) =>
    host.repository.write(null, { file: random.pick(['a', 'b']), content: 'by the user' }),
  ),
];

const FORGE = [
  atForge('a maintainer merges', 2, (forge, pull) => forge.merge(pull)),
  atForge('a maintainer closes', 0.7, (forge, pull) => forge.close(pull)),
  atForge('a maintainer comments', 2, (forge, pull) => forge.remark(pull, { body: `Remark ${pull.remarks.length}` })),
  atForge('a stranger comments', 1, (forge, pull) => forge.remark(pull, { body: 'A STRANGER', mayWrite: false })),
  atForge('a maintainer pushes', 0.7, (forge, pull) =>
    forge.pushTo(pull, { file: 'theirs', content: 'by a maintainer' }),
  ),
];

const FAULTS = [
  spell('a forge that is down', 1, 60_000, ({ host: { forge, repository }, world, random }) => {
    const down = operationError('The forge cannot be reached.');
    const isLimit = random.chance(0.3);
    forge.error = isLimit ? new RateLimited('The rate limit is reached.', world.time.now() + 30_000) : down;
    if (!isLimit) Object.assign(repository.errors, { fetch: down, push: down });
    return () => Object.assign(repository.errors, { fetch: (forge.error = null), push: null });
  }),
  atTab('a crash', 3, (claude) => claude.kill()),
  atTab(
    'a reload',
    0.5,
    (claude) => claude.bridge && !claude.isExiting && !claude.isFrozen && !claude.dialog && claude.loadMod(),
  ),
  atTab('a freeze', 0.7, (claude, run) => {
    claude.freeze();
    run.mendLater(run.random.delay(30_000), () => claude.thaw());
  }),
  move('the daemon dies', 2, (run) => run.killDaemon()),
  move('the daemon dies after a commit', 3, (run) => run.killDaemonAfter(run.random.between(1, 8))),
  move('a reboot', 0.3, (run) => {
    run.world.note('a reboot');
    run.host.reboot();
    if (run.host.name === null) run.killDaemon();
    else run.world.daemon?.links.get('box')?.cut();
  }),
  move('the lid closes', 0.7, ({ world, random }) => {
    world.note('the lid closes');
    world.time.suspend(random.between(1000, 8 * 3_600_000), { isMac: random.chance(0.7) });
    world.daemon?.links.get('box')?.cut();
  }),
  spell('a lost link', 3, 30_000, ({ world, random }) => {
    world.cutLink({ isFrozen: random.chance(0.3) });
    return () => world.restoreLink();
  }),
  spell('a full disk', 1.5, 10_000, ({ world }) => {
    world.disk.isFull = true;
    return () => (world.disk.isFull = false);
  }),
  spell('an outage', 1.5, 200_000, ({ model, world, random }) => {
    model.outage = random.pick([offline, overloaded, usageLimit(world.time.now() + 20_000), { status: 401 }]);
    return () => (model.outage = null);
  }),
  spell('a broken config.json', 0.5, 5000, ({ world }) => {
    world.areSettingsBroken = true;
    return () => (world.areSettingsBroken = false);
  }),
  spell('a process that will not end', 0.4, 10_000, ({ host, promises }) => {
    promises.mayFailToDelete = true;
    host.stopError = operationError('Some of its processes would not end');
    return () => (host.stopError = null);
  }),
  spell('a locked repository', 0.7, 10_000, ({ host, promises, random }) => {
    const step = random.pick(['refresh', 'offer', 'land', 'remove']);
    promises.mayFailToDelete ||= step === 'remove';
    host.repository.errors[step] = operationError('index.lock exists.');
    return () => delete host.repository.errors[step];
  }),
  spell('a missing program', 0.3, 5000, ({ world }) => {
    world.launchError = operationError('Claude Code was not found.');
    return () => (world.launchError = null);
  }),
];

/** With a few kinds of move left out, a seed goes deep into the others. */
export const movesFor = (random) =>
  [...CALLS, ...PERSON, ...FORGE, ...FAULTS].filter(({ name }) => name === 'send' || random.chance(0.7));
