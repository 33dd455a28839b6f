// The words that Muster leaves in a repository's history and on its forge.
import type { RepairCause, Task } from '../task/task.ts';
import { counted, startOf } from '../text.ts';

const paragraphs = (...parts: (string | null | undefined)[]): string => parts.filter(Boolean).join('\n\n');

const closing = ({ issue }: Task): string | undefined => issue && `Closes #${issue.number}`;

/** A forge would act on these in an agent's summary: it would notify a person, or close another issue. */
const inert = (text: string): string =>
  text.replaceAll(
    /(`+)[^`]*\1|(?<![\w/])(?:[\w.-]+\/[\w.-]+)?[#!]\d+\b|(?<![\w/])@[\w-]+(?:\/[\w-]+)?|\bhttps?:\S+\/issues\/\d+/g,
    (found) => (found.startsWith('`') ? found : `\`${found}\``),
  );

export const titleOf = ({ id, title }: Task): string => `${id}: ${title}`;

export const landingMessage = (task: Task): string => paragraphs(titleOf(task), task.summary, closing(task));

export const pullBody = (task: Task): string => paragraphs(task.summary && inert(task.summary), closing(task));

const REPAIRS: Record<Exclude<RepairCause, 'untidy'>, string> = {
  conflict: 'Resolve conflicts',
  check: 'Fix the failing check',
  review: 'Address review comments',
};

/** For the commit of what an agent left uncommitted. */
export const workMessage = (task: Task, summary: string | null): string =>
  task.repairOf && task.repairOf !== 'untidy' ? paragraphs(REPAIRS[task.repairOf], summary) : task.title;

/** For work that no task describes. */
export function subjectFor(paths: readonly string[]): string {
  const [first = 'files', second] = paths.map((path) => startOf(path.split('/').at(-1) ?? path, 40));
  if (paths.length > 2) return `Update ${first} and ${counted(paths.length - 1, 'other file')}`;
  return second ? `Update ${first} and ${second}` : `Update ${first}`;
}

/** `unique` keeps apart the tasks of one number in different sessions, and a task's second pull request. */
export function pullBranch({ id, title }: Task, unique: string): string {
  const words =
    title
      .normalize('NFKD')
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const slug = words.join('-').slice(0, 40).replace(/-$/, '');
  return ['muster/' + id.toLowerCase().replace('_', '-'), slug, unique].filter(Boolean).join('-');
}
