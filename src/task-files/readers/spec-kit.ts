// The tasks.md of GitHub's spec-kit: "- [ ] T012 [P] [US1] Title (depends on T003)".
import type { Document } from '../document.ts';
import type { DraftList } from '../draft.ts';
import { featureOf } from '../names.ts';
import { isNumberedBy, numberedTasks, type Numbered, type Splitter } from '../numbered-list.ts';
import type { Warn } from '../source.ts';
import { MOST_REFERENCES } from '../values.ts';

const ID = String.raw`T\d{1,9}(?:[a-z]|\.\d{1,9})?`;
const HEAD = new RegExp(
  String.raw`^\W{0,4}(${ID})(?![\w\p{Pd}])[*\]:.]* ?(?:\p{Pd} )?(?:\[[\w ,+-]{1,20}\]:? ?){0,5}`,
  'iu',
);
const CLAUSE = /\b(?:depends on|dependencies|blocked by)\b([^)\n]{1,2000})/gi;
const REFERENCE = new RegExp(String.raw`\b(${ID})(?: ?\p{Pd} ?(${ID}))?\b`, 'giu');

const spelled = (id: string): string => `T${id.slice(1).toLowerCase()}`;

const split: Splitter = (text, { kind }) => {
  const [head, id] = HEAD.exec(text) ?? [];
  // A heading such as "T1 results" is too weak a sign.
  if (!head || !id || (kind === 'heading' && !/\d{3}/.test(id))) return null;
  return { id: spelled(id), title: text.slice(head.length) };
};

export const isSpecKit = (document: Document): boolean => isNumberedBy(document, split);

/** spec-kit does its tasks in order, except that neighbours marked [P] go side by side. */
export function readSpecKit(document: Document, warn: Warn): DraftList {
  const tasks = numberedTasks(document, split, warn);
  const ids = tasks.flatMap(({ draft }) => draft.id ?? []);
  const positions = new Map(ids.map((id, index) => [id, index]));
  const namedIn = (description: string) =>
    [...description.matchAll(CLAUSE)]
      .flatMap(([, clause = '']) => [...clause.matchAll(REFERENCE)])
      .slice(0, MOST_REFERENCES)
      .flatMap(([, first = '', last = first]) => {
        const [from, to] = [positions.get(spelled(first)), positions.get(spelled(last))];
        if (from === undefined || to === undefined || to < from) return [spelled(first), spelled(last)];
        return ids.slice(from, Math.min(to + 1, from + MOST_REFERENCES));
      });

  let [before, step]: [string[], string[]] = [[], []];
  let previous: Numbered | undefined;
  const drafts = tasks.map((task) => {
    const { draft } = task;
    if (draft.parent) return { ...draft, dependsOn: namedIn(draft.description) };
    const isBeside = previous && isParallel(previous) && isParallel(task) && isSameSection(previous, task);
    if (!isBeside && step.length > 0) [before, step] = [step.slice(0, MOST_REFERENCES), []];
    if (draft.id) step.push(draft.id);
    previous = task;
    return { ...draft, dependsOn: [...before, ...namedIn(draft.description)] };
  });
  return { path: document.path, name: featureOf(document.path), drafts };
}

const isParallel = ({ text }: Numbered): boolean => /\[P\]/i.test(text);

/** A task that is itself a heading has no section around it. */
const isSameSection = (a: Numbered, b: Numbered): boolean =>
  a.section === b.section || b.section?.number === b.draft.line;
