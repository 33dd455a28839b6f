import type { AgentId, Id, SessionId } from '../names.ts';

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

export type ListFormat = 'ADDER+' | 'checklist' | 'spec-kit' | 'Kiro' | 'Backlog.md' | 'Task Master' | 'beads' | 'gh';

/** The list that a task came from, as of its last import, and its id there. */
export interface TaskSource {
  format: ListFormat;
  path: string;
  /** One of the files that were read. */
  file: string;
  /** The list's feature, tag or repository. */
  name: string | null;
  id: string | null;
  /** A digest of the task or heading that it stood under, which tells it from its namesakes. */
  under: string;
}

export type RepairCause = 'conflict' | 'check' | 'review' | 'untidy';

/** A task on a board. Its description is stored apart. */
export interface Task extends Omit<TaskSheet, 'description'> {
  sessionId: SessionId;
  /** The agent that is working on it, or that waits for its work on it to be merged. */
  holder: AgentId | null;
  /** What its holder is to be told when next idle. With `forAnyone`, it had not been set aside for that agent. */
  due: { type: 'brief' | 'brief_again'; forAnyone?: boolean } | { type: 'feedback'; text: string } | null;
  /** The last feedback that its holder was sent. It is repeated if the turn that had it is cut off. */
  feedback?: string;
  /** What callers have said of it in notes, oldest first. Each whole brief and each review has them. */
  guidance?: string[];
  /** Muster gave it out, so Muster also follows it up. */
  dispatched: boolean;
  /** When its holder was last given its description. */
  briefedTick: number;
  /** When its holder took it. Earlier releases did not record this. */
  takenAt?: number;
  /** Its holder has been asked about work outside its branch. */
  wasAsked?: boolean;
  /** It is in REVIEW, and Muster itself is to check or merge it. */
  awaitsCheck: boolean;
  /** Its latest. */
  submissionId?: Id<'sub'> | undefined;
  /** Why its work last came back. */
  repairOf?: RepairCause | undefined;
  failedRounds: number;
  /** How often a reviewer agent has asked for changes. */
  reviewRounds?: number;
  /** How often it has been handed in. */
  rounds?: number;
  finishedAt?: number | undefined;
  /** The branch that keeps what its last holder left of it. */
  shelf?: string | undefined;
  /** Turns on it that a crash or an API error cut off. */
  cutOffTurns: number;
  /** What its author said on first handing it in. */
  summary: string | null;
  /** Why it is blocked, or where earlier work on it is kept. */
  note: string | null;
  /** Digests of what its file said at the last import, so that the next applies only what changed. */
  imported: Partial<Record<keyof TaskSheet, string>> | null;
  source?: TaskSource;
  /** The issue on the forge that it came from. */
  issue?: { number: number; url: string };
}

export const MOST_FAILED_ROUNDS = 3;
export const MOST_REVIEW_ROUNDS = 3;
export const MOST_CUT_OFF_TURNS = 6;

export const newTask = (sessionId: SessionId, { description: _, ...sheet }: TaskSheet): Task => ({
  ...sheet,
  sessionId,
  holder: null,
  due: null,
  dispatched: false,
  briefedTick: 0,
  awaitsCheck: false,
  failedRounds: 0,
  cutOffTurns: 0,
  summary: null,
  note: null,
  imported: null,
});

/** Its work has come back, and waits for its author or another agent to be free. */
export const awaitsRepair = ({ status, holder, due }: Task): boolean =>
  status === 'IN_PROGRESS' && !holder && due !== null;

export const taskNumber = (id: TaskId): number => Number(id.slice('TASK_'.length));

export function taskIdIn(text: string): TaskId | null {
  const digits = /^(?:task[ _-]?|#)?(\d{1,9})$/i.exec(text.trim())?.[1];
  return digits ? `TASK_${Number(digits)}` : null;
}

type Graph = ReadonlyMap<TaskId, readonly TaskId[]>;

/**
 * Each dependency that closes a cycle: the last task of `path` depends on `closing`, which is on the path too.
 * `path` holds only until the next one. The walk keeps its own stack, since a chain can be long.
 */
export function* cyclesIn(dependencies: Graph): Generator<{ path: readonly TaskId[]; closing: TaskId }> {
  const followed = new Map<TaskId, number | 'done'>();
  for (const start of dependencies.keys()) {
    const path = followed.has(start) ? [] : [start];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = Number(followed.get(top) ?? 0);
      const id = dependencies.get(top)?.[next];
      followed.set(top, id === undefined ? 'done' : next + 1);
      if (id === undefined) path.pop();
      else if (!followed.has(id)) path.push(id);
      else if (followed.get(id) !== 'done') yield { path, closing: id };
    }
  }
}

/** A path that leads from a task back to itself, or null. */
export function findCycle(dependencies: Graph): TaskId[] | null {
  const [first] = cyclesIn(dependencies);
  return first ? [...first.path.slice(first.path.indexOf(first.closing)), first.closing] : null;
}
