import type { Agent } from '../../core/agent/agent.ts';
import type { Context } from '../../engine/context.ts';
import { landingOf, worktreeOf } from '../../engine/work/worktrees.ts';

export async function review(context: Context, agent: Agent, path: string | undefined) {
  const worktree = worktreeOf(agent);
  const filesOf = async (other: Agent) => ({
    name: other.name,
    // Another agent's broken folder is no reason to withhold this review.
    files: await landingOf(context, other)
      .changedFiles(worktreeOf(other))
      .catch(() => []),
  });
  const neighbours = context.store.agents
    .all()
    .filter((other) => other.id !== agent.id && other.host === agent.host)
    .filter((other) => other.worktree?.made && other.worktree.commonDir === worktree.commonDir);
  const [work, others] = await Promise.all([
    landingOf(context, agent).review(worktree, { path }),
    Promise.all(neighbours.map(filesOf)),
  ]);
  const own = new Set(work.files.map((file) => file.path));
  const overlaps = others
    .map(({ name, files }) => ({ name, files: files.filter((file) => own.has(file)) }))
    .filter(({ files }) => files.length > 0);
  return { ...work, worktree, overlaps };
}
