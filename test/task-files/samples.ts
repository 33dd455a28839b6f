import { parseTaskFiles } from '../../src/task-files/parse.ts';

export function parse(files) {
  const { lists, ...rest } = parseTaskFiles(
    Object.entries(files).map(([path, content]) => ({ path, bytes: Buffer.from(content) })),
  );
  return { ...rest, tasks: lists.flatMap(({ tasks }) => tasks) };
}

export const rowsOf = (files) =>
  parse(files).tasks.map((task) => [task.id, task.title, task.status, task.priority, task.dependsOn, task.assignee]);

export const TASK_FILE = `# TASK_7: Price the café’s menu
**Written by**: Ines | **Priority**: HIGH | **Estimate**: a day

## Where it stands
**Status**: IN_PROGRESS
**Assigned**: Zoë (since Monday)
**Dependencies**: TASK_2 (the recipes), TASK_3
**Blocking**: the printer's order

- [x] Weigh the flour
- [ ] Round to €0.10
`;
export const TASK_ROW = ['TASK_7', 'Price the café’s menu', 'IN_PROGRESS', 'HIGH', ['TASK_2', 'TASK_3'], 'Zoë'];

export const TODO_FILES = {
  list: `# Bakery

- [x] TASK_1: Buy an oven (LOW)
- [ ] **TASK_2**: Bake rye - In progress
  - Assigned: Omar
  - Dependencies:
    - TASK_1
- [ ] Paint the door
`,
  table: `# Bakery

| ID | Title | Status | Priority | Owner | Depends on |
|---|---|---|---|---|---|
| [TASK_1](tasks/TASK_1.md) | Buy an oven | ✅ Done | Low | - | none |
| 2 | Bake rye | In progress | | Omar | 1 |
| | Paint the door | | | | |
`,
  headings: `# Bakery

## TASK_1: Buy an oven
**Status**: COMPLETE | **Priority**: LOW

## Task 2 - Bake rye
**Status**: IN_PROGRESS
**Assigned**: Omar

### Dependencies
- TASK_1

## Paint the door
Green, if there is any left.
`,
};

const jsonLines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const bead = (id, title, status, more = {}) => ({ id, title, status, issue_type: 'task', ...more });

/** For each format: a path, its content, and a row for each task of "id status priority title < dependencies". */
export const LISTS: Record<string, [string, string, string[]]> = {
  'ADDER+': [
    'TODO.md',
    '## Tasks\n- [x] **TASK_1** - Mix [COMPLETE] ✅\n- [ ] TASK_2: Bake (HIGH)\n  - [ ] TASK_3: Heat\n  - [ ] Dust the tin\n\n## Status legend\n- **BLOCKED**: Waits\n- [x] Done\n\n## Who has what\n- **Ines**: TASK_1 (rye) - COMPLETED ✅\n\n## Summary\n- The oven works\n',
    ['TASK_1 COMPLETE MEDIUM Mix <', 'TASK_2 NOT_STARTED HIGH Bake < TASK_3', 'TASK_3 NOT_STARTED HIGH Heat <'],
  ],
  checklist: [
    'jobs.md',
    '- [x] Mix\n- [ ] Bake\n  - [ ] Heat\n\n## Someday\n- [ ] Retire\n\n## Acceptance criteria\n- [ ] It is brown\n',
    ['null COMPLETE MEDIUM Mix <', 'null NOT_STARTED MEDIUM Bake <', 'null BLOCKED MEDIUM Retire <'],
  ],
  'spec-kit': [
    'specs/001-rye/tasks.md',
    '## Phase 1\n- [X] T001 Shop\n- [ ] T002 [P] [US1] Mix the\n  dough\n- [ ] T003 [P] Heat\n\n## Phase 2\n- [ ] **T004** [P] Bake (depends on T001)\n\n## Notes\n- [P] means side by side\n- [ ] All is tested\n',
    [
      'T001 COMPLETE MEDIUM Shop <',
      'T002 NOT_STARTED MEDIUM Mix the dough < T001',
      'T003 NOT_STARTED MEDIUM Heat < T001',
      'T004 NOT_STARTED MEDIUM Bake (depends on T001) < T002 T003 T001',
    ],
  ],
  Kiro: [
    'tasks.md',
    '- [-] 1. Bake\n  - [x] 1.1 Mix\n    - _Requirements: 1.2_\n- [ ]* 1.2 Taste\n\n## Order\n```json\n{"waves": [{"tasks": ["1.1"]}, {"tasks": ["1.2"]}]}\n```\n',
    ['1 IN_PROGRESS MEDIUM Bake < 1.1 1.2', '1.1 COMPLETE MEDIUM Mix <', '1.2 NOT_STARTED MEDIUM Taste < 1.1'],
  ],
  'Backlog.md': [
    'task-2 - Bake.md',
    "---\nid: task-2\ntitle: 'Bake: rye'\nstatus: To Do\nassignee: @ines\npriority: low\ndependencies:\n  - task-1\n---\n\n## Acceptance Criteria\n- [ ] #1 It is brown\n",
    ['task-2 NOT_STARTED LOW Bake: rye < task-1'],
  ],
  'Task Master': [
    'tasks.json',
    JSON.stringify(
      {
        master: {
          tasks: [
            { id: 1, title: 'Shop', status: 'deferred' },
            {
              id: 2,
              title: 'Bake',
              status: 'in-progress',
              priority: 'high',
              dependencies: [1],
              subtasks: [
                { id: 1, title: 'Mix', status: 'done' },
                { id: 2, title: 'Heat', status: 'pending', dependencies: [1] },
                { id: 3, title: 'Glaze', status: 'cancelled', dependencies: ['2.2'] },
              ],
            },
          ],
        },
      },
      null,
      2,
    ),
    [
      '1 BLOCKED MEDIUM Shop <',
      '2 IN_PROGRESS HIGH Bake < 1 2.1 2.2',
      '2.1 COMPLETE HIGH Mix < 1',
      '2.2 NOT_STARTED HIGH Heat < 2.1 1',
      '2.3 CANCELLED HIGH Glaze < 2.2 1',
    ],
  ],
  beads: [
    'issues.jsonl',
    jsonLines(
      bead('b-1', 'Bake', 'open', { priority: 0 }),
      bead('b-2', 'Mix', 'closed', { priority: 3, dependencies: [{ depends_on_id: 'b-1', type: 'parent-child' }] }),
      bead('b-3', 'Sell', 'open', {
        dependencies: [
          { depends_on_id: 'b-1', type: 'blocks' },
          { depends_on_id: 'b-2', type: 'related' },
        ],
      }),
      bead('b-4', 'Hello', 'open', { issue_type: 'message' }),
    ),
    ['b-1 NOT_STARTED HIGH Bake < b-2', 'b-2 COMPLETE LOW Mix <', 'b-3 NOT_STARTED MEDIUM Sell < b-1'],
  ],
  gh: [
    'issues.json',
    JSON.stringify([
      {
        number: 9,
        title: 'Bake',
        state: 'OPEN',
        body: 'Like #7.\nDepends on #8',
        labels: [{ name: 'priority: high' }],
      },
      { number: 8, title: 'Mix', state: 'CLOSED', stateReason: 'COMPLETED' },
      { number: 7, title: 'Fry', state: 'CLOSED', stateReason: 'NOT_PLANNED' },
    ]),
    ['9 NOT_STARTED HIGH Bake < 8', '8 COMPLETE MEDIUM Mix <', '7 CANCELLED MEDIUM Fry <'],
  ],
};
