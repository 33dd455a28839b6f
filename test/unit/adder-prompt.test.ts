import { expect, test } from 'vitest';
import { ADDER_PROMPT } from '../../src/core/prompts/adder-prompt.ts';
import { systemPrompt } from '../../src/core/prompts/system-prompt.ts';

const promptFrom = (method) =>
  systemPrompt({ method, name: 'Agent_7', specialization: null, suffix: null, handOver: null });

test('the ADDER+ prompt is under 900 words', () => {
  expect(ADDER_PROMPT.split(/\s+/).length).toBeLessThan(900);
});

test.each([
  ['the built-in prompt', ADDER_PROMPT],
  ["a user's prompt with no placeholder", 'Work carefully.'],
  ["a user's prompt with two", 'You are [Agent_Name]. Sign as [Agent_Name].'],
])("%s opens with the agent's name", (_name, method) => {
  expect(promptFrom(method)).toMatch(/^You are Agent_7\b/);
  expect(promptFrom(method)).not.toContain('[Agent_Name]');
});
