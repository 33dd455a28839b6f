import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as z from 'zod';
import { validationError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { Session } from '../core/session.ts';
import { PRIORITIES, TASK_STATUSES, type Task } from '../core/task/task.ts';
import { counted, pageOfList } from '../core/text.ts';
import { findSession, findTask } from '../engine/lookups.ts';
import { expandHome } from '../settings/paths.ts';
import { identifier, offset, sessionId, taskOrder } from './arguments.ts';
import { addTasks, dependencyWarnings, strandedWarnings, type TaskOrder } from './board/adding.ts';
import { exportTasks, readImport } from './board/files.ts';
import { importTasks } from './board/importing.ts';
import { importIssues, issueWarnings, readIssues } from './board/issues.ts';
import { unattendedWarnings } from './board/unattended.ts';
import { updateTask } from './board/updating.ts';
import { defineOperation } from './operation.ts';
import { tally, taskView, wholeTaskView } from './task-views.ts';
import type { Team } from './team.ts';

const SHOWN_WARNINGS = 20;
const WARNINGS_CHARACTERS = 8000;

function firstOf(warnings: string[]): string[] {
  const shown = pageOfList(warnings.slice(0, SHOWN_WARNINGS), 0, WARNINGS_CHARACTERS - 500, (text) => text).content;
  const more = warnings.length - shown.length;
  return more > 0 ? [...shown, `And ${counted(more, 'more warning')}.`] : shown;
}

export const addTasksTool = defineOperation({
  name: 'add_tasks',
  title: 'Add tasks',
  description:
    "Puts tasks on a session's board, from a list, a file or the forge's issues. Agents made with take_tasks are given them by priority, once their dependencies are complete. " +
    'Next, wait_for_agents returns when they have done all that they can, and get_report then says how it went.',
  effect: 'changes',
  input: z.strictObject({
    session_id: sessionId,
    tasks: z.array(taskOrder).min(1).max(1000).optional(),
    import_path: z
      .string()
      .max(4096)
      .optional()
      .describe(
        "Or a task list (ADDER+, checklist, spec-kit, Kiro, Backlog.md, Task Master, beads, gh JSON) or its folder, from the session's. Safe to repeat",
      ),
    issues: z
      .union([z.string().min(1).max(200), z.array(z.int().min(1)).min(1).max(200)])
      .optional()
      .describe("Or a label, or a list of numbers, of issues on the repository's forge. Safe to repeat"),
    dry_run: z.boolean().default(false).describe('Show what would be added, and add nothing'),
  }),
  returns:
    '`tasks` (Task), `task_count`, `format` (of an imported list), `counts` by status and `ready` (both from before any task is given out), `dry_run`, `warnings`. If there are more than fit, `next_offset` is where to go on in `list_tasks`',
  audited: ['session_id', 'import_path', 'issues'],
  command: {
    words: 'tasks add',
    positionals: ['session_id', 'import_path'],
    examples: [
      'shop --tasks "Add search" "Fix the login"',
      'shop development',
      'shop specs/001-search/tasks.md --dry-run',
      'shop --issues ready --dry-run',
      'shop --issues 12,14',
      `shop --tasks '[{"title": "Add search", "priority": "HIGH"}]'`,
    ],
  },
  async run(team, { session_id: name, dry_run: isDry, ...source }, call) {
    const session = findSession(team, name);
    const { add, format, warnings } = await readSource(team, session, source);
    const tallyOf = (ids: ReadonlySet<string>) => tally(team.store.tasks.all(session.id), ids);
    const resultFor = (ids: ReadonlySet<string>, added = tallyOf(ids)) => {
      const board = team.store.tasks.all(session.id);
      const tasks = board.filter(({ id }) => ids.has(id));
      const page = pageOfList(tasks, 0, LIMITS.resultCharacters - WARNINGS_CHARACTERS, (task) => taskView(team, task));
      return {
        tasks: page.content,
        task_count: tasks.length,
        format,
        ...added,
        dry_run: isDry,
        // A dry run leaves nothing in list_tasks to go on with.
        next_offset: isDry ? null : page.nextOffset && board.indexOf(tasks[page.nextOffset] as Task),
        warnings: firstOf([...strandedWarnings(team, tasks), ...warnings, ...dependencyWarnings(team, tasks)]),
      };
    };
    const addedIds = () => add().map(({ id }) => id);
    if (isDry) return team.store.rehearse(() => resultFor(new Set(addedIds())));
    const ids = new Set(call.once(() => addedIds().join()).split(','));
    const added = tallyOf(ids);
    await team.engine.work.givenOut(session.id);
    const result = resultFor(ids, added);
    call.audit({ task_count: result.task_count, task_id: result.tasks[0]?.task_id });
    return result;
  },
});

interface Source {
  tasks?: TaskOrder[] | undefined;
  import_path?: string | undefined;
  issues?: string | number[] | undefined;
}

async function readSource(team: Team, session: Session, { tasks, import_path: path, issues }: Source) {
  if ([tasks, path, issues].filter((given) => given !== undefined).length !== 1)
    throw validationError('Give either tasks or import_path, or else issues.');
  if (path !== undefined) {
    const files = await readImport(team, session, path);
    const { format, warnings } = files;
    return { add: () => importTasks(team, session.id, files, (text) => warnings.push(text)), format, warnings };
  }
  if (issues === undefined) return { add: () => addTasks(team, session.id, tasks ?? []), format: null, warnings: [] };
  const found = await readIssues(team, session, issues);
  return { add: () => importIssues(team, session.id, found), format: null, warnings: issueWarnings(found) };
}

export const listTasksTool = defineOperation({
  name: 'list_tasks',
  title: 'List tasks',
  description:
    "Lists a session's tasks, or gives one with its description. A task in REVIEW has a submission, whose state says what it waits for. BLOCKED needs the user; its note says why.",
  effect: 'reads',
  input: z.strictObject({ session_id: sessionId, task_id: identifier.optional().describe('Such as TASK_1'), offset }),
  returns:
    '`tasks` (Task) and `next_offset`. With `task_id`, the one task also has its `description`, in pages, and `summary`',
  command: { words: 'tasks list', positionals: ['session_id', 'task_id'], examples: ['shop', 'shop TASK_3'] },
  async run(team, input) {
    const { id } = findSession(team, input.session_id);
    if (input.task_id) {
      const { next_offset, ...task } = wholeTaskView(team, findTask(team, id, input.task_id), input.offset);
      return { tasks: [task], next_offset };
    }
    const page = pageOfList(team.store.tasks.all(id), input.offset, LIMITS.resultCharacters, (task) =>
      taskView(team, task),
    );
    return { tasks: page.content, next_offset: page.nextOffset };
  },
});

function unreadNoteWarnings({ id, status }: Task): string[] {
  if (status === 'BLOCKED') return [`${id} is still BLOCKED. For its agent to get the note, set it to IN_PROGRESS.`];
  return status === 'REVIEW'
    ? [`${id} has been handed in, and may land as it is. To send it back, use request_changes.`]
    : [];
}

export const updateTaskTool = defineOperation({
  name: 'update_task',
  title: 'Change a task',
  description:
    "Changes a task. To answer a BLOCKED one, give status IN_PROGRESS and a note: its agent goes on with its work in place. NOT_STARTED has it done anew. Taking a task from an agent does not interrupt that agent's turn.",
  effect: 'changes',
  input: z.strictObject({
    session_id: sessionId,
    task_id: identifier.describe('Such as TASK_1'),
    status: z.enum(TASK_STATUSES).optional(),
    assignee: identifier.optional().describe('The agent that gets it once it is ready, or "none"'),
    priority: z.enum(PRIORITIES).optional(),
    title: taskOrder.shape.title.optional(),
    description: z.string().optional(),
    depends_on: taskOrder.shape.depends_on.describe('Task ids, in place of the present ones'),
    note: z.string().max(10_000).optional().describe('For the agent that has it or gets it'),
  }),
  returns: 'The Task, with `warnings`',
  audited: ['session_id', 'task_id', 'status', 'assignee', 'priority', 'depends_on'],
  command: {
    words: 'tasks update',
    positionals: ['session_id', 'task_id'],
    examples: [
      'shop TASK_3 --status NOT_STARTED --priority HIGH',
      'shop TASK_4 --status IN_PROGRESS --note "Use Postgres"',
    ],
  },
  async run(team, { session_id: name, task_id: taskId, ...change }, call) {
    const id = call.once(() => updateTask(team, name, taskId, change).id);
    await team.engine.work.givenOut(findSession(team, name).id);
    const task = findTask(team, findSession(team, name).id, id);
    return {
      ...taskView(team, task),
      warnings: firstOf([
        ...strandedWarnings(team, [task]),
        ...dependencyWarnings(team, [task]),
        ...(task.status === 'IN_PROGRESS' ? unattendedWarnings(team, [task]) : []),
        ...(change.note && !change.status ? unreadNoteWarnings(task) : []),
      ]),
    };
  },
});

export const exportTasksTool = defineOperation({
  name: 'export_tasks',
  title: 'Write the board as task files',
  description: 'Writes TODO.md and tasks/TASK_<n>.md into a folder. Importing them gives the same board.',
  effect: 'changes',
  forPeople: true,
  input: z.strictObject({
    session_id: sessionId,
    export_path: z.string().max(4096).describe('The folder to write in'),
    force: z.boolean().default(false).describe('Overwrite files that differ'),
  }),
  returns: '`export_path`, `task_count`',
  audited: ['session_id', 'export_path'],
  command: {
    words: 'tasks export',
    positionals: ['session_id', 'export_path'],
    examples: ['shop development --force'],
  },
  async run(team, input) {
    const folder = resolve(expandHome(input.export_path, homedir()));
    return {
      export_path: folder,
      task_count: await exportTasks(team, findSession(team, input.session_id), folder, input.force),
    };
  },
});
