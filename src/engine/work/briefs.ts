// What an agent is told about its task, beyond the task's own words.
import type { Agent } from '../../core/agent/agent.ts';
import type { Background } from '../../core/prompts/task-prompts.ts';
import type { Task } from '../../core/task/task.ts';
import type { Records } from '../context.ts';
import { findSession } from '../lookups.ts';

export function backgroundOf(records: Records, agent: Agent, task: Task): Background {
  const { goal, checkCommand, setupCommand } = findSession(records, task.sessionId);
  return {
    goal,
    checkCommand,
    setupCommand: agent.worktree ? setupCommand : null,
    dependencies: task.dependsOn.flatMap((id) => records.store.tasks.get(task.sessionId, id) ?? []),
  };
}
