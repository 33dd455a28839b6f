import type { Agent } from '../../core/agent/agent.ts';
import type { Clock } from '../../ports/clock.ts';
import { deadlineIn } from '../../ports/deadline.ts';

/** A link can be frozen for some seconds before that is known. */
const REMOTE_MS = 300;

/** Takes a look at each of these agents' hosts, for details that a status is better without than late. */
export async function refreshBestEffort(
  clock: Clock,
  agents: readonly Agent[],
  look: (host: string | null) => Promise<void>,
): Promise<void> {
  const looks = [...new Set(agents.map(({ host }) => host))].map((host) => {
    const looking = look(host).catch(() => {});
    return host === null ? looking : deadlineIn(clock, REMOTE_MS).race(looking);
  });
  await Promise.all(looks);
}
