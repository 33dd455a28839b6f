// The issues.jsonl of beads, with one issue on each line, or the array that "bd list --json" prints.
import type { Draft, DraftList } from '../draft.ts';
import type { Placed } from '../json-lines.ts';
import { describe, lineIn, listIn, rowOf, textIn, valueIn, type Row } from '../records.ts';
import { someOf, type Place, type Warn } from '../source.ts';
import { priorityOfRank } from '../values.ts';

const STATUSES = new Map([
  ['tombstone', 'CANCELLED'],
  ['hooked', 'IN_PROGRESS'],
]);
const BLOCKING = /^(?:blocks|conditional-blocks|waits-for|)$/;
/** Tools built on beads keep their own records among the issues. */
const NOT_WORK = /^(?:message|event|agent|role|rig|convoy|merge-request)$/;

export const isBead = (value: unknown): boolean => 'issuetype' in rowOf(value) && 'id' in rowOf(value);

export function readBeads(path: string, issues: readonly Placed[], warn: Warn): DraftList {
  const skipped: string[] = [];
  const drafts = issues.flatMap(({ place, value }) => {
    const issue = rowOf(value);
    const isWork = !NOT_WORK.test(textIn(issue.issuetype)) && issue.ephemeral !== true && issue.istemplate !== true;
    if (isWork && issue.title !== undefined) return draftOf(place, issue);
    skipped.push(lineIn(issue.id) ?? `line ${place.line ?? 1}`);
    return [];
  });
  if (skipped.length > 0)
    warn({ path }, `these are messages, merge requests or other records, and not tasks: ${someOf(skipped)}.`);
  return { path, name: null, drafts };
}

function draftOf(place: Place, issue: Row): Draft {
  const links = listIn(issue.dependencies)
    .map((link) => (typeof link === 'string' ? { id: link } : rowOf(link)))
    .map((link: Row) => ({
      id: textIn(link.dependsonid ?? link.id),
      type: textIn(link.type ?? link.dependencytype).toLowerCase(),
    }));
  const parent = links.find(({ type }) => type === 'parent-child');
  const others = links.filter((link) => link !== parent && !BLOCKING.test(link.type));
  const status = textIn(issue.status).toLowerCase();
  const waits = issue.issuetype === 'gate' || Date.parse(textIn(issue.deferuntil)) > Date.now();
  return {
    ...place,
    id: lineIn(issue.id),
    title: lineIn(issue.title),
    description: describe(issue.description, {
      Design: issue.design,
      'Acceptance criteria': issue.acceptancecriteria,
      Notes: issue.notes,
      Comments: listIn(issue.comments).map((comment) => rowOf(comment).text),
      Links: others.map(({ id, type }) => `- ${type}: ${id}`),
    }),
    status: valueIn(place, status === 'open' && waits ? 'deferred' : (STATUSES.get(status) ?? issue.status)),
    priority: valueIn(place, priorityOfRank(textIn(issue.priority)) ?? issue.priority),
    assignee: lineIn(issue.assignee),
    dependsOn: links.filter(({ type }) => BLOCKING.test(type)).map(({ id }) => id),
    parent: parent?.id,
  };
}
