import { resolve } from 'node:path';
import type { Session } from '../../core/session.ts';
import { expandHome } from '../../settings/paths.ts';
import { checkWithinRoots } from '../actions/policy.ts';
import type { Team } from '../team.ts';
import { sourceFiles } from './known-lists.ts';

export async function readImport(team: Team, session: Session, importPath: string) {
  const { place, taskLists } = await team.engine.links.reach(session);
  const path = resolve(session.rootPath, expandHome(importPath, place.home));
  checkWithinRoots(team, session, await taskLists.locate(path));
  const files = await taskLists.read(path);
  const gone = new Set<string>();
  for (const file of sourceFiles(team.store.tasks.all(session.id))) if (!(await taskLists.has(file))) gone.add(file);
  return { ...files, gone };
}

/** Writes on this machine, wherever the session is. Returns the number of tasks. */
export async function exportTasks(
  { store, sites }: Team,
  session: Session,
  folder: string,
  force: boolean,
): Promise<number> {
  const sheets = store.tasks.all(session.id).map((task) => {
    const { id, title, status, priority, dependsOn, assignee } = task;
    return { id, title, status, priority, dependsOn, assignee, description: store.tasks.description(task) };
  });
  await sites.local.taskLists.write(folder, sheets, { force });
  return sheets.length;
}
