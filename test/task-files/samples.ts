import { parseTaskFiles } from '../../src/task-files/parse.ts';

export const parse = (files) =>
  parseTaskFiles(Object.entries(files).map(([path, content]) => ({ path, bytes: Buffer.from(content) })));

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
