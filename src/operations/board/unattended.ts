// Tasks that wait for an agent which will not come by itself.
import type { Agent } from '../../core/agent/agent.ts';
import { errorOf, statusOf, staysStopped } from '../../core/agent/state.ts';
import { awaitsRepair, type Task } from '../../core/task/task.ts';
import type { Records } from '../../engine/context.ts';

const isOnDuty = (agent: Agent): boolean =>
  errorOf(agent) === null &&
  agent.wanted.type !== 'cleared' &&
  (agent.wanted.type === 'parked' || !staysStopped(agent));

/** One warning for each cause, naming its tasks. */
export function unattendedWarnings({ store }: Records, tasks: readonly Task[]): string[] {
  const agents = tasks[0] ? store.agents.inSession(tasks[0].sessionId) : [];
  const hasTaker = agents.some((agent) => agent.takeTasks && isOnDuty(agent));
  const causeOf = (task: Task): string | null => {
    if (task.status !== 'NOT_STARTED' && !awaitsRepair(task)) return null;
    const lost = task.dependsOn.find(
      (id) => (store.tasks.get(task.sessionId, id)?.status ?? 'CANCELLED') === 'CANCELLED',
    );
    if (lost && task.status === 'NOT_STARTED')
      return `${lost}, which is cancelled or unknown. Change depends_on with update_task.`;
    const own = agents.find(({ name }) => name === task.assignee);
    if (!own) return hasTaker ? null : 'an agent that takes tasks. Resume one, or use create_agent with role worker.';
    return isOnDuty(own)
      ? null
      : `${own.name}, which is ${statusOf(own)}. Resume it, or name another assignee with update_task.`;
  };
  const idsByCause = new Map<string, string[]>();
  for (const task of tasks) {
    const cause = causeOf(task);
    if (cause)
      idsByCause
        .set(cause, idsByCause.get(cause) ?? [])
        .get(cause)
        ?.push(task.id);
  }
  return [...idsByCause].map(([cause, ids]) => {
    const more = ids.length > 10 ? ` and ${ids.length - 10} more` : '';
    return `${ids.slice(0, 10).join(', ')}${more} ${ids.length > 1 ? 'wait' : 'waits'} for ${cause}`;
  });
}
