import { join } from 'node:path';
import { writeFile } from '../test/support/rig.ts';
import { medians, timed, times } from './measure.ts';

export async function taskImport(startRig) {
  const rig = await startRig();
  const importOf = (count) => {
    const folder = join(rig.root, `tasks-${count}`);
    for (let number = 1; number <= count; number++) {
      const fields = `**Status**: NOT_STARTED | **Priority**: LOW\n**Dependencies**: ${number > 1 ? `TASK_${number - 1}` : 'None'}`;
      writeFile(
        join(folder, `TASK_${number}.md`),
        `# TASK_${number}: Part ${number}\n${fields}\n\n${'- [ ] A subtask\n'.repeat(10)}`,
      );
    }
    return async (round) => {
      const { session_id } = await rig.ok('create_session', { root_path: folder, session_name: `${count}-${round}` });
      return timed(() => rig.ok('add_tasks', { session_id, import_path: '.' }));
    };
  };
  const [many, few] = await medians(1, importOf(10_000), importOf(1000));
  return [times('Import 10,000 task files', many, few, 12, '1,000 files')];
}
