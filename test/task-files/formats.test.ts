import { describe, expect, test } from 'vitest';
import { refusalOf } from '../unit/refusal.ts';
import { LISTS, parse } from './samples.ts';

const rowsOf = (files) =>
  parse(files).tasks.map(({ id, status, priority, title, dependsOn }) =>
    [String(id), status, priority, title, '<', ...dependsOn].join(' '),
  );

describe.each(Object.entries(LISTS))('%s', (format, [path, text, rows]) => {
  test('is told from its content', () => {
    expect(parse({ [path]: text }).format).toBe(format);
  });

  test.each(
    Object.entries({
      clean: text,
      CRLF: text.replaceAll('\n', '\r\n'),
      'a byte-order mark': `\ufeff${text}`,
      'UTF-16': Buffer.from(`\ufeff${text}`, 'utf16le'),
      'blank lines around it': `\n\n${text}\n\n`,
      ...(path.endsWith('.md') && { 'a title above': `# Bakery\n\n${text}` }),
    }),
  )('gives its tasks and no others: %s', (_, content) => {
    expect(rowsOf({ [path]: content })).toEqual(rows);
  });
});

const backlogFile = (id, more) => `---\nid: ${id}\ntitle: Loaf\nstatus: To Do\n${more}\n---\n`;

test('Backlog.md knows a task by an older prefix, and holds a draft back', () => {
  expect(
    rowsOf({
      'tasks/back-1 - a.md': backlogFile('BACK-1', ''),
      'tasks/back-1.01 - b.md': backlogFile('BACK-1.01', 'parent_task_id: task-1'),
      'drafts/draft-1 - c.md': backlogFile('DRAFT-1', 'dependencies: [task-1.1]'),
    }),
  ).toEqual([
    'BACK-1 NOT_STARTED MEDIUM Loaf < BACK-1.01',
    'BACK-1.01 NOT_STARTED MEDIUM Loaf <',
    'DRAFT-1 BLOCKED MEDIUM Loaf < BACK-1.01',
  ]);
});

test('a damaged line of beads is a warning', () => {
  const { tasks, warnings } = parse({ 'issues.jsonl': '{"id":\n{"id":"b-1","title":"Bake"}\n' });
  expect(tasks).toMatchObject([{ id: 'b-1' }]);
  expect(warnings).toEqual([expect.stringContaining('line 1: this line is not valid JSON')]);
});

test('the points under a heading with a status are not tasks', () => {
  const text =
    '## Bake\n- **Why:** hunger\n- **Status:** Done\n## Sell\n- **Why:** rent\n- **Priority:** LOW\n## Done\n- We baked\n';
  expect(rowsOf({ 'TODO.md': text })).toEqual(['null COMPLETE MEDIUM Bake <', 'null NOT_STARTED LOW Sell <']);
});

test.each([
  ['package.json', '{"name":"shop"}'],
  ['issues.json', '[]'],
  ['README.md', '# Shop\n## Features\n- Fast\n'],
])('%s without tasks is an error that names the formats', (path, text) => {
  expect(refusalOf(() => parse({ [path]: text }))).toMatch(/^ValidationError: No task was found .* spec-kit, Kiro/);
});

test("gh's issues, one on each line, are not taken for beads", () => {
  const text = '{"number":1,"title":"Mix","state":"CLOSED"}\n{"number":2,"title":"Bake","state":"OPEN"}\n';
  expect(rowsOf({ 'issues.jsonl': text })).toEqual(['1 COMPLETE MEDIUM Mix <', '2 NOT_STARTED MEDIUM Bake <']);
});

test('a numbered checklist keeps what its headings and fields say', () => {
  const text =
    '- [ ] 1. Mix\n  - Status: Blocked\n  - Assigned: Ines\n- [ ] 2. Bake\n  Priority: HIGH\n  Depends on: task 1 (the 2 bowls)\n## Done\n- [ ] 3. Weigh\n## Cancelled\n- [ ] 4. Ice\n';
  expect(rowsOf({ 'plan.md': text })).toEqual([
    '1 BLOCKED MEDIUM Mix <',
    '2 NOT_STARTED HIGH Bake < 1',
    '3 COMPLETE MEDIUM Weigh <',
    '4 CANCELLED MEDIUM Ice <',
  ]);
  expect(parse({ 'plan.md': text }).tasks[0].assignee).toBe('Ines');
});

test.each([
  ['## T800 support\n- [ ] Mix\n- [x] Bake\n', ['null NOT_STARTED MEDIUM Mix <', 'null COMPLETE MEDIUM Bake <']],
  ['- [x] T001 Mix\n## Notes\n### T002 findings\nIt rose.\n', ['T001 COMPLETE MEDIUM Mix <']],
  ['- [ ] 1. Mix\n## Acceptance criteria\n- [ ] 2. It is smooth\n', ['1 NOT_STARTED MEDIUM Mix <']],
  ['- [ ] Mix\n## Required reading\n- [ ] The recipe\n', ['null NOT_STARTED MEDIUM Mix <']],
  [
    '### T001 Mix\n- [ ] Flour\n### T002 Bake\n',
    ['T001 NOT_STARTED MEDIUM Mix <', 'T002 NOT_STARTED MEDIUM Bake < T001'],
  ],
  ['- [x] 1. Mix\n  - [ ] 1.1 Taste\n', ['1 COMPLETE MEDIUM Mix < 1.1', '1.1 BLOCKED MEDIUM Taste <']],
])('%j gives no ready task that its author did not mean', (text, rows) => {
  expect(rowsOf({ 'tasks.md': text })).toEqual(rows);
});

test("gh's links between issues are dependencies", () => {
  const issue = (number, more) => ({ number, title: 'Loaf', state: 'OPEN', ...more });
  const issues = [
    issue(1, { subIssues: { nodes: [{ number: 2 }] } }),
    issue(2, { blockedBy: { nodes: [{ number: 3 }] } }),
    issue(3, { parent: { number: 1 } }),
  ];
  expect(parse({ 'issues.json': JSON.stringify(issues) }).tasks.map(({ dependsOn }) => dependsOn)).toEqual([
    ['2', '3'],
    ['3'],
    [],
  ]);
});

test.each(['Tasks 1-2', '1–2', '1 & 2', '1; 2', 'TASK_1, TASK_2'])('Kiro reads "Depends on: %s"', (needs) => {
  const text = `- [ ] 1. Mix\n- [ ] 2. Heat\n- [ ] 3. Bake\n  - _Depends on: ${needs}_\n`;
  expect(parse({ 'tasks.md': text }).tasks[2].dependsOn).toEqual(['1', '2']);
});

test.each(['# Chart Legend', '# Tasks: Review', '## Phase 2: Validate success criteria', '## Review'])(
  'the heading "%s" changes no task of a feature',
  (heading) => {
    expect(rowsOf({ 'specs/chart/tasks.md': `${heading}\n- [ ] T001 Mix\n- [ ] T002 Bake\n` })).toEqual([
      'T001 NOT_STARTED MEDIUM Mix <',
      'T002 NOT_STARTED MEDIUM Bake < T001',
    ]);
  },
);
