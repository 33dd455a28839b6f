import { describe, expect, test } from 'vitest';
import { refusalOf } from '../unit/refusal.ts';
import { parse, rowsOf, TASK_FILE, TASK_ROW, TODO_FILES } from './samples.ts';

const taskWith = (body) => parse({ 'TASK_1.md': `# TASK_1: Sweep\n${body}\n` }).tasks[0];
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('a task file', () => {
  test.each(
    Object.entries({
      clean: TASK_FILE,
      CRLF: TASK_FILE.replaceAll('\n', '\r\n'),
      'a byte-order mark': `\ufeff${TASK_FILE}`,
      'UTF-16': utf16(`\ufeff${TASK_FILE}`),
      'big-endian UTF-16 without a mark': utf16(TASK_FILE).swap16(),
      'Windows-1252': Buffer.from(TASK_FILE.replace('’', '\x92').replace('€', '\x80'), 'latin1'),
    }),
  )('saved as %s keeps its text', (_, content) => {
    expect(rowsOf({ 'TASK_7.md': content })).toEqual([TASK_ROW]);
    expect(parse({ 'TASK_7.md': content }).tasks[0].description).toBe(TASK_FILE);
  });

  test('saved as Windows-1252 keeps its punctuation, and the five bytes that have no character', () => {
    const bytes = Buffer.from(
      '# TASK_1: Sweep\n\x93a\x94 \x91b\x92 \x80 \x85 \x97 \x9f \x81\x8d\x8f\x90\x9d.\n',
      'latin1',
    );
    expect(parse({ 'TASK_1.md': bytes }).tasks[0].description).toBe(
      '# TASK_1: Sweep\n“a” ‘b’ € … — Ÿ \x81\x8d\x8f\x90\x9d.\n',
    );
  });

  test.each([
    ['IN_PROGRESS', '🔄 In progress (half way)'],
    ['**Status**:', '- **STATUS:**'],
    ['**Status**:', 'status:'],
    ['**Status**: IN_PROGRESS', '**Status: in-progress**'],
    ['# TASK_7:', '# Bakery plans\n\n## Task 7 –'],
    ['# TASK_7', '---\ntitle: x\n---\n# TASK-007'],
    ['# TASK_7: ', '# '],
    ['TASK_2 (the recipes), TASK_3', 'Tasks 2 and 3'],
    ['TASK_2 (the recipes), TASK_3', 'TASK_2-3'],
    ['TASK_2 (the recipes), TASK_3', 'TASK_2 (the recipes),\nTASK_3'],
    ['TASK_2 (the recipes), TASK_3', '\n- TASK_2\n- TASK_3\n'],
  ])('reads the same with %j as %j', (clean, typed) => {
    expect(rowsOf({ 'task-7.md': TASK_FILE.replace(clean, typed) })).toEqual([TASK_ROW]);
  });

  test.each(['Unassigned', 'none', '-', 'N/A', '*Unassigned* (ask Ines)'])('has no assignee for %j', (name) => {
    expect(taskWith(`**Assigned**: ${name}`).assignee).toBeNull();
  });

  test.each([
    ['```', '```'],
    ['- step\n\n  ~~~', '  ~~~'],
    ['<!--', '-->'],
  ])('takes nothing from inside %j, however long', (open, close) => {
    for (let length = 40; length < 110; length++) {
      const inside = `${'  filler\n'.repeat(length)}  # TASK_9: Decoy\n  **Priority**: LOW`;
      expect(taskWith(`${open}\n${inside}\n${close}\n**Status**: Done`)).toMatchObject({
        status: 'COMPLETE',
        priority: 'MEDIUM',
      });
    }
  });

  test('adds what it blocks to the tasks of the same import', () => {
    const { tasks } = parse({ 'TASK_1.md': '# A\n**Blocking**: TASK_2, TASK_8', 'TASK_2.md': '# B' });
    expect(tasks.map((task) => task.dependsOn)).toEqual([[], ['TASK_1']]);
  });

  test.each([
    ['\x1b[1m# A\n## B', 'line 1: this holds terminal colour codes'],
    ['', 'line 1: it is empty'],
    ['# A\n<<<<<<< HEAD\n', 'line 2: a merge conflict'],
    ['# A\nb\0', 'line 2: this is not text'],
  ])('is refused with line and cause, case %#', (content, message) => {
    expect(refusalOf(() => parse({ 'TASK_1.md': content }))).toMatch(
      new RegExp(`^ValidationError: .*TASK_1.md, ${message}`),
    );
  });

  test.each([
    [
      '# A\n\n**Status**: nearly',
      'line 3: "nearly" is not a status',
      { status: 'BLOCKED', note: expect.stringContaining('nearly') },
    ],
    ['# A\n**Priority**: P1', 'line 2: "P1" is not a priority', { priority: 'MEDIUM' }],
    ['# TASK_2: A', "line 1: the heading says TASK_2, but the file's name says TASK_1", { id: 'TASK_1' }],
    ['# TASK_1: A\n# TASK_2: B', 'line 2: this stays in the description', { title: 'A' }],
    [
      `# ${'a'.repeat(301)}`,
      'line 1: the title of TASK_1 is over 300',
      { title: `${'a'.repeat(299)}…`, description: `# ${'a'.repeat(301)}` },
    ],
    [
      `# A\n${'a'.repeat(500_000)}`,
      'line 1: the text of TASK_1 is over',
      { description: `# A\n${'a'.repeat(499_996)}` },
    ],
    ['# A\n**Dependencies**: TASK_2-202', 'line 1: TASK_1 depends on over 200', { status: 'BLOCKED' }],
  ])('that is odd is a task and a warning, case %#', (content, message, task) => {
    const { tasks, warnings } = parse({ 'TASK_1.md': content });
    expect(tasks).toMatchObject([task]);
    expect(warnings).toContainEqual(expect.stringContaining(`TASK_1.md, ${message}`));
  });

  test('loses its id if another has it', () => {
    const { tasks, warnings } = parse({ 'TASK_1.md': '# A', 'tasks/TASK_01.md': '# B' });
    expect(tasks).toMatchObject([
      { id: 'TASK_1', title: 'A' },
      { id: null, title: 'B' },
    ]);
    expect(warnings[0]).toContain('tasks/TASK_01.md, line 1: TASK_1 is given twice');
  });

  test('that cannot be read is skipped, along with its entry in TODO.md', () => {
    const { tasks, warnings } = parse({ 'TODO.md': '- TASK_1: A\n- TASK_2: B', 'TASK_1.md': '# A\n<<<<<<< HEAD\n' });
    expect(tasks).toMatchObject([{ id: 'TASK_2' }]);
    expect(warnings).toEqual([expect.stringContaining('TASK_1.md, line 2: a merge conflict')]);
  });

  test('wins over a TODO.md that disagrees, with a warning', () => {
    const { tasks, warnings } = parse({ 'TODO.md': '- [x] TASK_7: Price', 'TASK_7.md': TASK_FILE });
    expect(tasks).toMatchObject([{ status: 'IN_PROGRESS' }]);
    expect(warnings).toEqual([expect.stringContaining("says COMPLETE, but the task's own file says IN_PROGRESS")]);
  });
});

describe('a TODO.md', () => {
  test.each(Object.entries(TODO_FILES))('is read as %s', (_, content) => {
    expect(rowsOf({ 'TODO.md': content })).toEqual([
      ['TASK_1', 'Buy an oven', 'COMPLETE', 'LOW', [], null],
      ['TASK_2', 'Bake rye', 'IN_PROGRESS', 'MEDIUM', ['TASK_1'], 'Omar'],
      [null, 'Paint the door', 'NOT_STARTED', 'MEDIUM', [], null],
    ]);
  });

  test.each([
    ['list', '', (n) => `- TASK_${n}: Loaf\n  - step\n\n    more\n  - Priority: LOW\n`],
    ['table', '| Task | Priority |\n|-|-|\n', (n) => `| TASK_${n}: Loaf | LOW |\n`],
    ['headings', '', (n) => `TASK_${n}: Loaf\n---\nPriority: LOW\n\n\n\n\n`],
  ])('loses nothing from a long %s', (_, top, entry) => {
    const numbers = Array.from({ length: 200 }, (__, n) => n);
    expect(rowsOf({ 'TODO.md': top + numbers.map(entry).join('') })).toEqual(
      numbers.map((n) => [`TASK_${n}`, 'Loaf', 'NOT_STARTED', 'LOW', [], null]),
    );
  });

  test("yields to a task's own file", () => {
    const files = { 'TODO.md': '- TASK_7: Old name | Status: whatever', 'TASK_7.md': TASK_FILE };
    expect(rowsOf(files)).toEqual([TASK_ROW]);
  });

  test('takes a status from a heading, and says what it skips', () => {
    const { tasks, warnings } = parse({ 'TODO.md': '## Done\n- Buy salt\n## Notes\n- Shut on Sundays\n' });
    expect(tasks).toMatchObject([{ id: null, title: 'Buy salt', status: 'COMPLETE', description: '- Buy salt' }]);
    expect(warnings).toEqual([expect.stringContaining('TODO.md, line 4: this item was read as a note')]);
  });

  test('keeps an item whose bold title is followed by a field', () => {
    expect(rowsOf({ 'TODO.md': '- **Oil the mixer** (Priority: HIGH)' })).toEqual([
      [null, 'Oil the mixer', 'NOT_STARTED', 'HIGH', [], null],
    ]);
  });

  test.each(['Knead - **DONE** - HIGH', 'Knead (high) ✅ Complete', '[HIGH] Knead, done'])(
    'reads the tags of %j',
    (text) => {
      expect(rowsOf({ 'TODO.md': `- TASK_1: ${text}` })).toEqual([['TASK_1', 'Knead', 'COMPLETE', 'HIGH', [], null]]);
    },
  );

  test('is refused if its table is broken', () => {
    const broken = TODO_FILES.table.replace('Depends on |', 'Depends on | Notes');
    expect(refusalOf(() => parse({ 'TODO.md': broken }))).toContain('TODO.md, line 3: this row is in no table');
  });

  test('may not pass the limits on lines and tasks', () => {
    expect(refusalOf(() => parse({ 'TODO.md': '\n'.repeat(100_000) }))).toContain('has over 100000 lines');
    expect(refusalOf(() => parse({ 'TODO.md': '- a\n'.repeat(10_001) }))).toMatch(/^ResourceError: There are 10001/);
  });
});
