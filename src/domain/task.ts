export const TASK_STATUSES = ['NOT_STARTED', 'IN_PROGRESS', 'REVIEW', 'BLOCKED', 'COMPLETE', 'CANCELLED'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

/** Most urgent first. */
export const PRIORITIES = ['HIGH', 'MEDIUM', 'LOW'] as const;
export type Priority = (typeof PRIORITIES)[number];

export type TaskId = `TASK_${number}`;

export const TASK_LIMITS = {
  perSession: 10_000,
  titleCharacters: 300,
  descriptionBytes: 500_000,
  dependencies: 200,
} as const;

/** What a task file holds. */
export interface TaskSheet {
  id: TaskId;
  title: string;
  description: string;
  status: TaskStatus;
  priority: Priority;
  dependsOn: TaskId[];
  /** An agent's name, or any name that a file gave. */
  assignee: string | null;
}
