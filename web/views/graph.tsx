import { useMemo, useState } from 'preact/hooks';
import { isOver } from '../../src/core/task/order.ts';
import type { TaskId } from '../../src/core/task/task.ts';
import { counted } from '../../src/core/text.ts';
import { strandingOf, type Board } from '../lib/board.ts';
import { layOut, type Cell } from '../lib/layers.ts';
import { taskLink } from '../lib/route.ts';
import { Empty, State } from '../parts/basics.tsx';
import { STATUSES } from '../parts/tasks.tsx';
import { Visible } from '../parts/text.tsx';

const NODE = { width: 168, height: 66 };
const STEP = { x: 212, y: 80 };
const MOST_NODES = 300;

const cornerOf = ({ column, row }: Cell) => ({ x: column * STEP.x, y: row * STEP.y });

function curveBetween(from: Cell, to: Cell): string {
  const [a, b] = [cornerOf(from), cornerOf(to)];
  const [startX, startY, endY] = [a.x + NODE.width, a.y + NODE.height / 2, b.y + NODE.height / 2];
  const gap = STEP.x - NODE.width;
  if (to.column === from.column + 1)
    return `M${startX} ${startY}C${startX + gap / 2} ${startY} ${b.x - gap / 2} ${endY} ${b.x} ${endY}`;
  // A long one runs between two rows, lest it seem to pass through the tasks on its way.
  const between = a.y + (NODE.height + STEP.y) / 2;
  return `M${startX} ${startY}C${startX + gap / 2} ${startY} ${startX + gap / 2} ${between} ${startX + gap} ${between}H${b.x - gap}C${b.x - gap / 2} ${between} ${b.x - gap / 2} ${endY} ${b.x} ${endY}`;
}

/** The tasks that have or are a dependency. Of too many, those on the critical path and those that run first. */
function nodesOf({ tasks, stranded, criticalPath, order }: Board, withFinished: boolean) {
  const causes = new Set(stranded.values());
  const shown = tasks.filter((task) => withFinished || !isOver(task) || causes.has(task.id));
  const ids = new Set(shown.map(({ id }) => id));
  const linked = new Set(
    shown.flatMap(({ id, dependsOn }) => dependsOn.flatMap((need) => (ids.has(need) ? [id, need] : []))),
  );
  const places = new Map<TaskId, number>([
    ...order.map((id, index) => [id, index] as const),
    ...criticalPath.map((id) => [id, -2] as const),
  ]);
  const nodes = shown.filter(({ id }) => linked.has(id));
  const kept = new Set(
    nodes.toSorted((a, b) => (places.get(a.id) ?? -1) - (places.get(b.id) ?? -1)).slice(0, MOST_NODES),
  );
  return {
    nodes: nodes.filter((node) => kept.has(node)),
    leftOut: nodes.length - kept.size,
    alone: shown.length - nodes.length,
  };
}

function Drawing({ sessionId, board, nodes }: { sessionId: string; board: Board; nodes: Board['tasks'] }) {
  const steps = new Map(board.criticalPath.map((id, index) => [id, index]));
  const cells = layOut(nodes, new Set(steps.keys()));
  const corners = [...cells.values()].map(cornerOf);
  const size = {
    width: Math.max(...corners.map(({ x }) => x)) + NODE.width,
    height: Math.max(...corners.map(({ y }) => y)) + NODE.height,
  };
  const edges = nodes.flatMap(({ id, dependsOn }) =>
    dependsOn.flatMap((need) => {
      const [from, to] = [cells.get(need), cells.get(id)];
      return from && to
        ? { path: curveBetween(from, to), isCritical: steps.get(id) === (steps.get(need) ?? NaN) + 1 }
        : [];
    }),
  );
  const pathOf = (isCritical: boolean) =>
    edges.flatMap((edge) => (edge.isCritical === isCritical ? edge.path : [])).join('');
  return (
    <div class="graph" style={{ width: `${size.width}px`, height: `${size.height}px` }}>
      <svg {...size} aria-hidden="true">
        <path d={pathOf(false)} />
        <path class="critical" d={pathOf(true)} />
      </svg>
      {nodes.map(({ id, title, status }) => {
        const { x, y } = cornerOf(cells.get(id) ?? { column: 0, row: 0 });
        const stranding = strandingOf(board, id);
        const { words, tone } = stranding ? { words: 'Stranded', tone: 'failed' } : STATUSES[status];
        return (
          <a
            key={id}
            class={steps.has(id) ? 'card critical' : 'card'}
            href={taskLink(sessionId, id)}
            title={stranding ?? title}
            style={{ left: `${x}px`, top: `${y}px`, width: `${NODE.width}px`, height: `${NODE.height}px` }}
          >
            <small>
              <span class="id">{id}</span> <State words={words} tone={tone} />
            </small>
            <span class="brief">
              <Visible text={title} />
            </span>
          </a>
        );
      })}
    </div>
  );
}

export function Graph({ sessionId, board }: { sessionId: string; board: Board }) {
  const [withFinished, setWithFinished] = useState(false);
  const { nodes, leftOut, alone } = useMemo(() => nodesOf(board, withFinished), [board, withFinished]);
  const drawing = useMemo(() => <Drawing sessionId={sessionId} board={board} nodes={nodes} />, [nodes]);
  const { criticalPath: path } = board;
  return (
    <>
      <div class="title">
        <span class="quiet grow">
          {path.length > 1 && (
            <>
              <span class="key">Critical path</span>: {counted(path.length, 'task')} in a row, from {path[0]} to{' '}
              {path.at(-1)}.{' '}
            </>
          )}
          {alone > 0 && `Not drawn: ${counted(alone, 'task')} with no link to another. `}
          {leftOut > 0 && `There is no room for the last ${counted(leftOut, 'task')}.`}
        </span>
        <label class="check">
          <input type="checkbox" checked={withFinished} onChange={() => setWithFinished(!withFinished)} />
          <span>Show finished tasks</span>
        </label>
      </div>
      <div class="card canvas" role="region" aria-label="Dependencies" tabIndex={0}>
        {nodes.length > 0 ? drawing : <Empty title="No task waits for another" />}
      </div>
    </>
  );
}
