import { endOf, startOf } from './text.ts';

/** What test runners, compilers and linters print at a failure. A count of none, such as "0 errors", is not one. */
const FAILURE =
  /(?<!\b(?:0|no) )(?:\b(?:fail(?:ed|ures?|ing|s)?|errors?|panic(?:ked)?|fatal|traceback|not ok)\b|[a-z](?:Error|Exception)\b)(?!:? 0\b)|[✗✘✖×●]/i;
/** A passing test may have any of those words in its name. */
const SUCCESS = /^\s*(?:[✓✔√]|ok\b|PASS\b|--- PASS|=== RUN|# Subtest)|\b(?:PASSED|\.\.\. ok)\b/;

const LINES = { before: 2, after: 14, characters: 400 };
const FAILURES_CHARACTERS = 4500;
const END_CHARACTERS = 1500;

/** The first failures in a long log, with the lines around them, and then its end. */
export function failingPart(log: string): string {
  if (log.length <= FAILURES_CHARACTERS + END_CHARACTERS) return log;
  const lines = log.slice(0, -END_CHARACTERS).split('\n');
  const kept: string[] = [];
  let [next, size] = [0, 0];
  for (const [index, whole] of lines.entries()) {
    const line = whole.slice(0, LINES.characters);
    if (!FAILURE.test(line) || SUCCESS.test(line)) continue;
    if (index - LINES.before > next) kept.push('…');
    const around = lines.slice(Math.max(next, index - LINES.before), index + LINES.after + 1);
    for (const text of around) size += (kept[kept.push(startOf(text, LINES.characters)) - 1]?.length ?? 0) + 1;
    next = index + LINES.after + 1;
    if (size > FAILURES_CHARACTERS) break;
  }
  const failures = startOf(kept.join('\n'), FAILURES_CHARACTERS);
  const end = endOf(log, FAILURES_CHARACTERS + END_CHARACTERS - failures.length);
  return failures && !end.includes(failures.replace(/^…\n/, '')) ? `${failures}\n${endOf(log, END_CHARACTERS)}` : end;
}
