import { readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { localHost } from '../../src/host/local-host.ts';
import { withRepository } from '../support/repository.ts';
import { startRig, writeFile } from '../support/rig.ts';
import { eventually, seededRandom } from './support.ts';

/** Muster's git is writing an agent's files, running the check, writing the user's files, or moving the base. */
const MOMENTS = ['checkout', 'check', 'landing', 'ref'];
const OLD_LINES = Array.from({ length: 5000 }, (_, number) => `old line ${number}\n`).join('');
const RUN_MS = 1_200_000;

/** Git and the check call this. It names the moment, its process group and the last file written, and then waits. */
const tripwire = (folder) => `#!/bin/sh
event=${folder}/$$
printf '%s\\n' "$1" "$(ps -o pgid= -p $$)" "$2" >"$event.new" && mv "$event.new" "$event"
while [ -e "$event" ]; do sleep 0.02; done`;

function installTripwires(rig) {
  const events = join(rig.root, 'events');
  writeFile(join(events, '.keep'), '');
  const trip = writeFile(join(rig.root, 'trip'), tripwire(events), 0o755);
  // Muster's git is told its folder, and the user's is not. A task's b.txt is written just after its a.txt.
  const smudge = `#!/bin/sh
    case $1 in */b.txt) written=$PWD/\${1%b.txt}a.txt ;; esac
    case \${GIT_WORK_TREE:+$PWD} in '' | *-check) ;; ${rig.project}) ${trip} landing "$written" ;; *) ${trip} checkout "$written" ;; esac </dev/null
    exec cat`;
  const hook = `#!/bin/sh\nif grep -q refs/heads/main && [ -n "$GIT_WORK_TREE" ]; then ${trip} ref; fi`;
  rig.commit(rig.project, '.gitattributes', 'b.txt filter=trip\nusers.txt filter=trip\n');
  rig.git(rig.project, 'config', 'filter.trip.smudge', `${writeFile(join(rig.root, 'smudge'), smudge, 0o755)} %f`);
  writeFile(join(rig.project, '.git/hooks/reference-transaction'), hook, 0o755);
  return { events, check: `${trip} check` };
}

/**
 * Real agents take tasks to main while the user commits there. At seeded moments the daemon is killed, either alone or,
 * as in a power cut, with its git, whose last file then loses its end.
 */
export async function runTeamworkChaos({ seed, agents, tasks: count, killsOfEach, headless = false }) {
  const random = seededRandom(seed);
  // Each moment comes about once for a task, or more often. The last third is spared, so that every kill is reached.
  const plan = Object.fromEntries(MOMENTS.map((moment) => [moment, new Map()]));
  for (const kills of Object.values(plan))
    while (kills.size < killsOfEach) kills.set(1 + random(Math.floor((count * 2) / 3)), random(2) ? 'power' : 'daemon');
  const commitsAt = new Set(Array.from({ length: count / 2 }, () => 1 + random(count)));

  const rig = withRepository(await startRig());
  try {
    const wanted = { 'shared.txt': 'first\n', 'users.txt': OLD_LINES };
    rig.commit(rig.project, 'users.txt', OLD_LINES);
    const { events, check } = installTripwires(rig);
    wanted['.gitattributes'] = rig.read('.gitattributes');
    await rig.session({ auto_merge: true, check_command: check });
    const tasks = Array.from({ length: count }, (_, index) => {
      const folder = `part-${index + 1}`;
      Object.assign(wanted, { [`${folder}/a.txt`]: `all of ${folder}\n`, [`${folder}/b.txt`]: 'b\n' });
      const commit = index % 2 ? `git add ${folder}; git commit -qm work` : '';
      return rig.task(
        'Part',
        `mkdir ${folder}; echo all of ${folder} >${folder}/a.txt; echo b >${folder}/b.txt; ${commit}`,
      );
    });

    const git = (...args) => localHost.run(['git', ...args], { cwd: rig.project, env: rig.env });
    let userCommits = 0;
    let committing = Promise.resolve();
    /** As a person does, the user tries again if git says that it is busy. */
    const commitAsUser = async () => {
      wanted['users.txt'] = `new line ${++userCommits}\n${wanted['users.txt']}`;
      writeFile(join(rig.project, 'users.txt'), wanted['users.txt']);
      await eventually("the user's commit", async () => (await git('commit', '-m', 'Mine', 'users.txt')).code === 0);
    };
    const seen = Object.fromEntries(MOMENTS.map((moment) => [moment, 0]));
    const killed = Object.fromEntries(MOMENTS.map((moment) => [moment, { daemon: 0, power: 0 }]));
    const onEvent = async (path) => {
      const [moment, group, written] = readFileSync(path, 'utf8').split('\n');
      const kill = plan[moment].get(++seen[moment]);
      if (moment === 'check' && commitsAt.has(seen.check)) committing = committing.then(commitAsUser);
      if (kill === 'power' && written) truncateSync(written, 4);
      if (kill) {
        process.kill(await eventually('a daemon', rig.daemonPid), 'SIGKILL');
        killed[moment][kill] += 1;
      }
      if (kill === 'power') await localHost.run(['/bin/sh', '-c', `kill -s KILL -- -${Number(group)}`]);
      rmSync(path);
    };
    let isOver = false;
    const watch = async () => {
      for (; !isOver; await sleep(10))
        for (const name of readdirSync(events)) if (/^\d+$/.test(name)) await onEvent(join(events, name));
    };
    const work = async () => {
      for (let made = 0; made < agents; made++) await rig.worker({ take_tasks: true, headless });
      await rig.addTasks(...tasks);
      const isAtRest = async () => (await rig.call('wait_for_agents')).timed_out === false;
      const isDone = async () =>
        (await isAtRest()) && (await rig.statuses()).every((status) => /COMPLETE|BLOCKED/.test(status));
      await eventually('the board to be done', isDone, RUN_MS);
      await committing;
    };
    await Promise.all([watch(), work().finally(() => (isOver = true))]);

    const lines = async (...args) => (await git(...args)).stdout.split('\n').filter(Boolean);
    const files = {};
    for (const name of await lines('ls-tree', '-r', '--name-only', 'main'))
      files[name] = (await git('show', `main:${name}`)).stdout;
    return {
      killed,
      userCommits,
      wanted,
      files,
      tasks: await rig.tasks(),
      subjects: await lines('log', '--format=%s', 'main'),
      status: (await git('status', '--porcelain')).stdout,
      locks: (await localHost.run(['find', join(rig.project, '.git'), '-name', '*.lock'])).stdout
        .split('\n')
        .filter(Boolean),
    };
  } finally {
    await rig.close();
  }
}
