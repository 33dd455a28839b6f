import { expect, test } from 'vitest';
import { answerFor } from '../../src/core/agent/answers.ts';
import { refusalOf } from './refusal.ts';

const use = { tool: 'Tool', input: {}, suggestions: [] };
const ask = (question, header, ...labels) => ({ question, header, options: labels.map((label) => ({ label })) });
const colour = ask('Which colour?', 'Colour', 'Red', 'Blue');

const SUBJECTS = {
  permission: { kind: 'permission', ...use },
  plan: { kind: 'plan', plan: 'Do it', ...use },
  question: { kind: 'question', questions: [colour], ...use },
  'two questions': { kind: 'question', questions: [colour, ask('Which name?', 'Name', 'userId', 'userID')], ...use },
  dialog: { kind: 'dialog', text: 'Trust this folder?', options: ['Yes', 'No, exit'] },
  screen: { kind: 'dialog', text: 'Sign in', options: [] },
};
const answered = (answers) => ({ type: 'answers', answers });

test.each([
  ['permission', { decision: 'allow', remember: true }, { type: 'allow', remember: true }],
  ['plan', { decision: 'allow' }, { type: 'allow', remember: false }],
  ['plan', { decision: 'deny', reason: 'Too broad' }, { type: 'deny', reason: 'Too broad' }],
  ['question', { decision: 'deny' }, { type: 'deny', reason: null }],
  ['question', { option: 'red' }, answered({ 'Which colour?': 'Red' })],
  ['question', { answers: { colour: ['blue', 'a warm grey'] } }, answered({ 'Which colour?': 'Blue, a warm grey' })],
  [
    'two questions',
    { answers: { 'which colour?': 'Red', Name: 'userID' } },
    answered({ 'Which colour?': 'Red', 'Which name?': 'userID' }),
  ],
  ['dialog', { option: 'no, EXIT' }, { type: 'option', label: 'No, exit' }],
])('%s takes %j', (subject, reply, answer) => {
  expect(answerFor(SUBJECTS[subject], reply)).toEqual(answer);
});

test.each([
  ['permission', {}, '"allow" or "deny"'],
  ['permission', { decision: 'allow', option: 'Yes' }, 'no answers or option'],
  ['permission', { reason: 'Fine' }, 'reason goes with'],
  ['permission', { decision: 'deny', remember: true }, 'remember goes with'],
  ['plan', { decision: 'allow', remember: true }, 'remember goes with'],
  ['question', { decision: 'allow' }, 'Give answers'],
  ['question', { answers: { Size: 'L' } }, '"Size" was not asked. The questions are: "Which colour?"'],
  ['question', { answers: { Colour: ['', ' '] } }, 'has no answer'],
  ['two questions', { option: 'Red' }, 'Give answers'],
  ['two questions', { answers: { Colour: 'Red' } }, '"Which name?" has no answer'],
  ['dialog', { option: 'Maybe' }, 'one of: "Yes", "No, exit"'],
  ['dialog', { option: 'Yes', decision: 'deny' }, 'Give only option'],
  ['screen', { option: 'Yes' }, 'needs the user'],
])('%s refuses %j', (subject, reply, hint) => {
  const refusal = refusalOf(() => answerFor(SUBJECTS[subject], reply));
  expect(refusal).toMatch(/^ValidationError/);
  expect(refusal).toContain(hint);
});
