import type { Agent } from '../../core/agent/agent.ts';
import { changedFiles, reviewWork } from '../../git/review.ts';
import { findSession } from '../roster.ts';
import type { Team } from '../team.ts';
import { gitSiteOf, worktreeOf } from './worktrees.ts';

export async function review(team: Team, agent: Agent, path: string | undefined) {
  const worktree = worktreeOf(agent);
  const site = await gitSiteOf(team, findSession(team, agent.sessionId));
  const filesOf = async (other: Agent) => {
    const theirs = await gitSiteOf(team, findSession(team, other.sessionId));
    // Another agent's broken folder is no reason to withhold this review.
    return { name: other.name, files: await changedFiles(theirs, worktreeOf(other)).catch(() => []) };
  };
  const neighbours = team.store.agents
    .all()
    .filter(
      (other) =>
        other.id !== agent.id &&
        other.host === agent.host &&
        other.worktree?.made &&
        other.worktree.commonDir === worktree.commonDir,
    );
  const [work, others] = await Promise.all([
    reviewWork(site, worktree, { path }),
    Promise.all(neighbours.map(filesOf)),
  ]);
  const own = new Set(work.files.map((file) => file.path));
  const overlaps = others
    .map(({ name, files }) => ({ name, files: files.filter((file) => own.has(file)) }))
    .filter(({ files }) => files.length > 0);
  return { ...work, worktree, overlaps };
}
