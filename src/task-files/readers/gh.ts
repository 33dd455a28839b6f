// What "gh issue list --json number,title,body,state,…" prints.
import type { Draft, DraftList } from '../draft.ts';
import { describe, lineIn, listIn, rowOf, textIn, valueIn, type Row } from '../records.ts';
import { someOf, type Warn } from '../source.ts';
import { isPutOff, lettersOf, priorityNamed, priorityOfRank, statusIn } from '../values.ts';

const DEPENDENCY_LINE = /^[ \t>*_-]{0,9}(?:depends on|blocked by)[ *_:]{1,9}((?:#\d+(?:, ?|,? and | )?)+)/gim;

export const isIssue = (value: unknown): boolean => {
  const issue = rowOf(value);
  return 'title' in issue && ('number' in issue || /\/issues\/\d+$/.test(textIn(issue.url)));
};

export function readIssueList(path: string, data: readonly unknown[], warn: Warn): DraftList {
  const rows = data.map(rowOf);
  const isPull = (row: Row) => 'pullrequest' in row || /\/pull\/\d+$/.test(textIn(row.url));
  const pulls = rows.filter(isPull).map(({ number }) => textIn(number));
  if (pulls.length > 0) warn({ path }, `these are pull requests, and were skipped: ${someOf(pulls)}.`);
  const issues = rows.filter((row) => !isPull(row));
  if (issues.some(({ state, closed }) => state === undefined && closed === undefined))
    warn({ path }, 'an issue with no state was read as open. Add state to the fields of --json.');
  return {
    path,
    name: /([^/]+\/[^/]+)\/issues\/\d+$/.exec(textIn(issues[0]?.url).slice(0, 500))?.[1] ?? null,
    drafts: issues.map((issue) => draftOf(path, issue)),
  };
}

const numbersIn = (linked: unknown): string[] =>
  listIn(rowOf(linked).nodes ?? linked).flatMap((issue) => lineIn(rowOf(issue).number) ?? []);

function draftOf(path: string, issue: Row): Draft {
  const labels = listIn(issue.labels).map((label) => textIn(rowOf(label).name ?? label));
  const words = labels.map((label) => lettersOf(label).replace(/^(?:priority|prio|status)/, ''));
  const written = [...textIn(issue.body).matchAll(DEPENDENCY_LINE)].flatMap(([, ids = '']) => ids.match(/\d+/g) ?? []);
  return {
    path,
    id: lineIn(issue.number) ?? /\/issues\/(\d+)$/.exec(textIn(issue.url))?.[1] ?? null,
    title: lineIn(issue.title),
    description: describe(issue.body, { Issue: issue.url, Labels: labels.join(', ') }),
    status: valueIn({ path }, statusOf(issue, words)),
    priority: valueIn({ path }, words.map((word) => priorityNamed(word) ?? priorityOfRank(word)).find(Boolean)),
    assignee: lineIn(rowOf(listIn(issue.assignees)[0]).login),
    dependsOn: [...numbersIn(issue.blockedby), ...written],
    blocks: numbersIn(issue.blocking),
    parent: numbersIn(issue.parent)[0],
    subtasks: numbersIn(issue.subissues),
  };
}

function statusOf(issue: Row, labels: readonly string[]): string {
  const state = textIn(issue.state).toLowerCase() || (issue.closed === true ? 'closed' : 'open');
  if (state === 'closed') return statusIn(textIn(issue.statereason)) === 'CANCELLED' ? 'CANCELLED' : state;
  return (state === 'open' && labels.find((label) => isPutOff(label) || statusIn(label) === 'BLOCKED')) || state;
}
