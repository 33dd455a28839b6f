import { validationError } from '../errors.ts';
import { nameKey, quoted } from '../names.ts';
import type { Answer, Question, RequestSubject } from './request.ts';

export interface Reply {
  decision?: 'allow' | 'deny';
  reason?: string;
  remember?: boolean;
  answers?: Record<string, string | string[]>;
  option?: string;
}

/** Turns a caller's reply into an answer that fits the request, or says what would. */
export function answerFor(subject: RequestSubject, reply: Reply): Answer {
  const { decision, reason, remember = false, answers, option } = reply;
  if (reason && !decision)
    throw validationError('reason goes with a decision. To tell an agent more, send it a message.');
  if (remember && (decision !== 'allow' || subject.kind !== 'permission')) {
    throw validationError('remember goes with decision "allow", on a permission request.');
  }
  if (subject.kind === 'dialog') return { type: 'option', label: optionFor(subject.options, reply) };
  if (subject.kind === 'question' && decision !== 'deny') {
    const [only, second] = subject.questions;
    const given = answers ?? (option && only && !second ? { [only.question]: option } : undefined);
    if (given) return { type: 'answers', answers: answersFor(subject.questions, given) };
    throw validationError('This is a question. Give answers, from each question to its answer, or decision "deny".');
  }
  if (!decision || answers || option) {
    throw validationError(
      `Answer this ${subject.kind} request with decision "allow" or "deny", and no answers or option.`,
    );
  }
  return decision === 'allow' ? { type: 'allow', remember } : { type: 'deny', reason: reason || null };
}

/** Letter case is forgiven, unless it is all that tells two of them apart. */
function findByText<Item>(items: Item[], text: string, textOf: (item: Item) => string | undefined): Item | undefined {
  const isAlike = (known: string | undefined) => known && nameKey(known) === nameKey(text);
  return items.find((item) => textOf(item) === text) ?? items.find((item) => isAlike(textOf(item)));
}

function optionFor(options: string[], { option, decision, answers }: Reply): string {
  if (options.length === 0) {
    throw validationError(
      "This screen has no options to choose from. It needs the user, in the agent's tab (control_agent with show).",
    );
  }
  const label = findByText(options, option ?? '', (known) => known);
  if (label && !decision && !answers) return label;
  throw validationError(`This is a dialog. Give only option, as one of: ${options.map(quoted).join(', ')}.`);
}

function answersFor(questions: Question[], given: NonNullable<Reply['answers']>): Record<string, string> {
  const all = `The questions are: ${questions.map(({ question }) => JSON.stringify(question)).join(', ')}.`;
  const answers = new Map<string, string>();
  for (const [key, value] of Object.entries(given)) {
    const asked =
      findByText(questions, key, ({ question }) => question) ?? findByText(questions, key, ({ header }) => header);
    if (!asked) throw validationError(`${quoted(key)} was not asked. ${all}`);
    // Anything that is not a label is the caller's own words, which Claude Code accepts too.
    const spelled = (text: string) => findByText(asked.options, text, ({ label }) => label)?.label ?? text;
    const chosen = [value].flat().filter((text) => text.trim() !== '');
    answers.set(asked.question, chosen.map(spelled).join(', '));
  }
  const missing = questions.find(({ question, optional }) => !optional && !answers.get(question));
  if (missing) throw validationError(`${quoted(missing.question)} has no answer. ${all}`);
  return Object.fromEntries(answers);
}
