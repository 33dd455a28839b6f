import { validationError } from './errors.ts';
import { nameKey, quoted } from './names.ts';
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
  if (reason && decision !== 'deny') {
    throw validationError('reason goes with decision "deny". To tell an agent more, send it a message.');
  }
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

function optionFor(options: string[], { option, decision, answers }: Reply): string {
  if (options.length === 0) {
    throw validationError(
      "This screen has no options to choose from. It needs the user, in the agent's tab (control_agent with show).",
    );
  }
  const label = options.find((known) => nameKey(known) === nameKey(option ?? ''));
  if (label && !decision && !answers) return label;
  throw validationError(`This is a dialog. Give only option, as one of: ${options.map(quoted).join(', ')}.`);
}

function answersFor(questions: Question[], given: NonNullable<Reply['answers']>): Record<string, string> {
  const all = `The questions are: ${questions.map(({ question }) => JSON.stringify(question)).join(', ')}.`;
  const answers = new Map<string, string>();
  for (const [key, value] of Object.entries(given)) {
    const asked =
      questions.find(({ question }) => nameKey(question) === nameKey(key)) ??
      questions.find(({ header }) => header && nameKey(header) === nameKey(key));
    if (!asked) throw validationError(`${quoted(key)} was not asked. ${all}`);
    // Anything that is not a label is the caller's own words, which Claude Code accepts too.
    const spelled = (text: string) =>
      asked.options.find(({ label }) => nameKey(label) === nameKey(text))?.label ?? text;
    answers.set(asked.question, [value].flat().map(spelled).join(', '));
  }
  const missing = questions.find(({ question }) => !answers.get(question)?.trim());
  if (missing) throw validationError(`${quoted(missing.question)} has no answer. ${all}`);
  return Object.fromEntries(answers);
}
