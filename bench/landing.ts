import { withRepository } from '../test/support/repository.ts';
import { timed, times } from './measure.ts';

const [LEVELS, AGENTS, CHECK_SECONDS] = [3, 4, 8];

/** Each task depends on the whole level before it, so no level can land in less than one check. */
export async function landing(startRig) {
  const rig = withRepository(await startRig());
  await rig.session({ auto_merge: true, check_command: `sleep ${CHECK_SECONDS}` });
  await Promise.all(Array.from({ length: AGENTS }, () => rig.worker({ take_tasks: true })));
  const titles = (level) => Array.from({ length: level < 0 ? 0 : AGENTS }, (_, index) => `part-${level}-${index}`);
  const tasks = Array.from({ length: LEVELS }, (_, level) =>
    titles(level).map((title) => rig.task(title, `echo done > ${title}`, { depends_on: titles(level - 1) })),
  ).flat();
  const took = await timed(async () => {
    await rig.addTasks(...tasks);
    while ((await rig.ok('wait_for_agents')).timed_out);
  });
  const missing = tasks.filter(({ title }) => !rig.git(rig.project, 'ls-tree', 'main', title));
  if (missing.length > 0) throw new Error(`${missing.length} tasks did not land`);
  return [
    times(
      'Twelve tasks in three levels land, with four agents and a check of 8 s',
      took,
      LEVELS * CHECK_SECONDS * 1000,
      1.5,
      'the critical path',
    ),
  ];
}
