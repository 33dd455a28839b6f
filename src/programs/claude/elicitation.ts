// An MCP server's question to the user, as a request and back.
import * as z from 'zod';
import type { Elicitation } from '../../../bridge/wire.ts';
import type { Answer, Question, RequestSubject } from '../../core/agent/request.ts';
import { validationError } from '../../core/errors.ts';
import { quoted } from '../../core/names.ts';
import { shellWord } from '../../core/shell-words.ts';

const [ACCEPT, DECLINE] = ['Accept', 'Decline'];
/** Claude Code may cut a long message short. */
const RECOGNIZED_CHARACTERS = 60;

const titled = z.array(z.object({ const: z.string(), title: z.string().optional() })).optional();
const choices = z.object({
  enum: z.array(z.string()).optional(),
  enumNames: z.array(z.string()).optional(),
  oneOf: titled,
  anyOf: titled,
});
const property = choices.extend({
  type: z.string().optional(),
  title: z.string().optional(),
  description: z.string().optional(),
  items: choices.optional(),
});
const form = z.object({ properties: z.record(z.string(), property), required: z.array(z.string()).default([]) });

interface Field {
  name: string;
  type: string | undefined;
  question: Question;
  /** What each option's label stands for. */
  values: Map<string, unknown>;
}

function valuesOf(field: z.infer<typeof property>): Map<string, unknown> {
  if (field.type === 'boolean') return new Map(Object.entries({ Yes: true, No: false }));
  const { enum: plain = [], enumNames = [], oneOf = [], anyOf = [] } = field.items ?? field;
  return new Map([
    ...plain.map((value, index) => [enumNames[index] ?? value, value] as const),
    ...[...oneOf, ...anyOf].map(({ const: value, title }) => [title ?? value, value] as const),
  ]);
}

const headingOf = ({ server, message }: Elicitation): string => `MCP server ${server} asks: ${message}`;

/** Null for a form that Muster cannot read. */
function fieldsOf(elicitation: Elicitation): Field[] | null {
  const parsed = form.safeParse(elicitation.schema ?? { properties: {} }).data;
  if (!parsed) return null;
  return Object.entries(parsed.properties).map(([name, field], index) => {
    const values = valuesOf(field);
    const label = [name, field.title, field.description].filter(Boolean).join(': ');
    const question: Question = {
      question: index === 0 ? `${headingOf(elicitation)} (${label})` : label,
      header: name,
      options: [...values.keys()].map((option) => ({ label: option })),
      multiSelect: field.type === 'array',
      optional: !parsed.required.includes(name),
    };
    return { name, type: field.type, question, values };
  });
}

export function subjectOfElicitation(elicitation: Elicitation): RequestSubject {
  const fields = fieldsOf(elicitation);
  if (fields?.length) {
    const questions = fields.map(({ question }) => question);
    return { kind: 'question', questions, tool: `mcp__${elicitation.server}`, input: null, suggestions: [] };
  }
  const text = [headingOf(elicitation), elicitation.url].filter(Boolean).join('\n');
  return { kind: 'dialog', text, options: fields ? [ACCEPT, DECLINE] : [DECLINE] };
}

export function isShowing(dialogText: string, { server, message }: Elicitation): boolean {
  const bare = (text: string) => text.replaceAll(/[^\p{L}\p{N}]/gu, '');
  const shown = bare(dialogText);
  return [`MCP server ${server}`, message].every((part) => shown.includes(bare(part).slice(0, RECOGNIZED_CHARACTERS)));
}

/** What the server is told. Throws if the answer does not fit the form. */
export function resultOf(elicitation: Elicitation, answer: Answer) {
  if (answer.type === 'option' && answer.label === ACCEPT)
    return { action: 'accept', ...(!elicitation.url && { content: {} }) };
  if (answer.type !== 'answers') return { action: 'decline' };
  const entries = (fieldsOf(elicitation) ?? []).flatMap((field) => {
    const text = answer.answers[field.question.question];
    return text ? [[field.name, valueOf(field, text)] as const] : [];
  });
  return { action: 'accept', content: Object.fromEntries(entries) };
}

function valueOf({ name, type, values }: Field, text: string): unknown {
  const labels = [...values.keys()];
  const refusal = (wanted: string) => validationError(`The answer to ${quoted(name)} must be ${wanted}.`);
  if (type === 'array') {
    // Labels come joined by commas, and may have commas of their own.
    const picked = labels.filter((label) => `, ${text}, `.includes(`, ${label}, `));
    if (picked.join(', ').length !== text.length) throw refusal(`a list from: ${labels.map(quoted).join(', ')}`);
    return picked.map((label) => values.get(label));
  }
  if (values.has(text)) return values.get(text);
  if (labels.length > 0) throw refusal(`one of: ${labels.map(quoted).join(', ')}`);
  if (type === 'integer' && !Number.isInteger(Number(text))) throw refusal('a whole number');
  if (type === 'number' && !Number.isFinite(Number(text))) throw refusal('a number');
  return type === 'integer' || type === 'number' ? Number(text) : text;
}

/**
 * A mod cannot answer an elicitation, and text is never typed. But a settings hook can replace the answer, so Muster
 * leaves a caller's answer in a file and closes the dialog. The hook removes the file, which shows that it was used.
 */
export function answerHook(answerFile: string) {
  const file = shellWord(answerFile);
  const command = `if [ -f ${file} ]; then /bin/cat ${file} && /bin/rm ${file}; fi`;
  return { ElicitationResult: [{ hooks: [{ type: 'command', command }] }] };
}

export const hookOutput = (elicitation: Elicitation, answer: Answer): string =>
  JSON.stringify({ hookSpecificOutput: { hookEventName: 'ElicitationResult', ...resultOf(elicitation, answer) } });
