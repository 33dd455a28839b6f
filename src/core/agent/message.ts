import type { AgentId, AgentName, MessageId } from '../names.ts';
import type { TaskId } from '../task/task.ts';

export type MessageSource = 'caller' | 'person' | 'teammate' | 'task' | 'background';

export type FinalState = 'answered' | 'interrupted' | 'failed' | 'cancelled';

/** `handed` has been offered to the program, which may have seen it. To callers it is still `queued`. */
export type MessageStage = 'waiting' | 'handed' | 'delivered' | FinalState;

export interface Message {
  id: MessageId;
  agentId: AgentId;
  agentName: AgentName;
  source: MessageSource;
  /** The task that Muster sent it for. */
  taskId?: TaskId;
  stage: MessageStage;
  when: 'queue' | 'steer' | 'interrupt';
  preview: string;
  bytes: number;
  prefix: string;
  warnings: string[];
  idempotency: { key: string; digest: string } | null;
  /** Names one hand-over. A message that the program gave back gets a new one next time. */
  commandId: string | null;
  error: string | null;
  /** It failed for an outage, a usage limit or a login, which says nothing about the message or its task. */
  blameless?: true;
  queuedAt: number;
  deliveredAt: number | null;
  endedAt: number | null;
  /** Where its end stands among all events, for `since`. */
  endedTick: number | null;
}

export const isFinal = ({ endedAt }: Message): boolean => endedAt !== null;

export const publicState = ({ stage }: Message): 'queued' | 'delivered' | FinalState =>
  stage === 'waiting' || stage === 'handed' ? 'queued' : stage;

export type Envelope = Pick<Message, 'source'> & Partial<Pick<Message, 'when' | 'idempotency' | 'taskId'>>;

/** A more urgent message goes ahead of the others in the queue. */
export const URGENCY: Record<Message['when'], number> = { queue: 0, steer: 1, interrupt: 2 };
