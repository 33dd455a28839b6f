// Turns what a list says of dependencies and sub-tasks into dependencies alone.
import { TASK_LIMITS } from '../core/task/task.ts';
import type { ImportedTask } from '../ports/task-lists.ts';
import type { Draft } from './draft.ts';
import { someOf, type Warn } from './source.ts';
import { quote } from './values.ts';

export interface Pair {
  draft: Draft;
  task: ImportedTask;
}

interface Node extends Pair {
  needs: Set<string>;
  parent?: Node;
}

/** Ancestors that a sub-task heeds. The bound also ends a ring of parents. */
const MOST_LEVELS = 20;

const nameOf = ({ task }: Pair): string => task.id ?? quote(task.title);

export function linkTasks(pairs: readonly Pair[], warn: Warn): void {
  const nodes = pairs.map((pair): Node => ({ ...pair, needs: new Set(pair.draft.dependsOn) }));
  const byId = new Map(nodes.flatMap((node) => (node.task.id === null ? [] : [[node.task.id, node] as const])));
  for (const node of nodes) {
    const { draft, task } = node;
    const find = (ids: readonly string[] | undefined, relation: string) => {
      const missing = ids?.filter((id) => !byId.has(id)) ?? [];
      if (missing.length > 0) warn(draft, `${nameOf(node)} ${relation} ${someOf(missing)}, which this import lacks.`);
      return ids?.flatMap((id) => byId.get(id) ?? []) ?? [];
    };
    for (const blocked of find(draft.blocks, 'blocks')) {
      if (task.id) blocked.needs.add(task.id);
      else warn(draft, `a task without an id cannot block ${nameOf(blocked)}. Give it an id.`);
    }
    for (const child of find(draft.subtasks, 'has the sub-task')) if (child !== node) child.parent ??= node;
    const [parent] = find(draft.parent ? [draft.parent] : [], 'is a sub-task of');
    if (parent && parent !== node) node.parent = parent;
  }

  const ancestors = new Map(nodes.map((node) => [node, ancestorsOf(node)]));
  const isUnder = (id: string, ancestor: Node) => {
    const node = byId.get(id);
    return node !== undefined && ancestors.get(node)?.includes(ancestor);
  };
  const passedDown = new Map(
    nodes.map((node) => [
      node,
      [...node.needs].filter((id) => !isUnder(id, node)).slice(0, TASK_LIMITS.dependencies + 1),
    ]),
  );
  const leftOpen: Node[] = [];
  for (const [node, above] of ancestors) {
    const { draft, task, parent } = node;
    for (const ancestor of above) for (const id of passedDown.get(ancestor) ?? []) node.needs.add(id);
    for (const { task: outer } of above)
      if (outer.id && node.needs.delete(outer.id))
        warn(draft, `${nameOf(node)} is part of ${outer.id}, so it does not wait for it.`);
    if (!parent) continue;
    task.under = parent.task.title;
    task.partOf = above.flatMap((each) => each.task.id ?? []);
    // Nobody will complete a cancelled sub-task, so its parent would wait for ever.
    if (task.id && task.status !== 'CANCELLED') parent.needs.add(task.id);
    if (!draft.priority) task.priority = parent.task.priority;
    const stopped = above.find((each) => ['BLOCKED', 'CANCELLED', 'COMPLETE'].includes(each.task.status));
    if (task.status === 'NOT_STARTED' && stopped?.task.status === 'COMPLETE') leftOpen.push(node);
    if (stopped) hold(task, `It is part of ${nameOf(stopped)}, which is ${stopped.task.status} in its list.`);
  }
  if (leftOpen[0])
    warn(
      leftOpen[0].draft,
      `these sub-tasks are open under a parent that is complete, so they are BLOCKED: ${someOf(leftOpen.map(nameOf))}.`,
    );

  for (const node of nodes) {
    node.task.dependsOn = [...node.needs].slice(0, TASK_LIMITS.dependencies);
    if (node.needs.size <= TASK_LIMITS.dependencies) continue;
    const cause = `depends on over ${TASK_LIMITS.dependencies} tasks, and only that many were kept.`;
    warn(node.draft, `${nameOf(node)} ${cause}`);
    hold(node.task, `It ${cause}`);
  }
}

function ancestorsOf(node: Node): Node[] {
  const above: Node[] = [];
  for (let next = node.parent; next && next !== node && above.length < MOST_LEVELS; next = next.parent)
    above.push(next);
  return above;
}

function hold(task: ImportedTask, why: string): void {
  if (task.status !== 'NOT_STARTED') return;
  task.status = 'BLOCKED';
  task.note = `${why} To have it done, set it to NOT_STARTED.`;
}
