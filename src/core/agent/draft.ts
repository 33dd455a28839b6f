import { derivedId, type Id } from '../names.ts';
import type { TaskId } from '../task/task.ts';
import type { TaskEvent } from '../task/transitions.ts';
import { runOf, type Agent, type AgentFields, type WarningTopic } from './agent.ts';
import type { Message } from './message.ts';
import type { PreservedState } from './preserved-state.ts';
import type { Request, RequestSubject } from './request.ts';
import { isListening, type Run } from './run.ts';

/** How messages to the user speak of the agent's program. */
export interface ProgramWords {
  name: string;
  /** A sentence that says that a new reporter has taken the old one's place. */
  reporterReplaced: string;
  /** Why a run that lives on is no longer in its conversation. It follows the word "because". */
  conversationMoved: string;
}

/** All that a transition may know of the world outside its agent. */
export interface Moment {
  now: number;
  lastTick: number;
  program: ProgramWords;
  /** A fresh UUID, from which the transition derives any ids that it needs. */
  seed: string;
  /** The instances of the agent's run that are waiting for a command. */
  openPolls: readonly number[];
}

/** What has to be stored together with the new state. */
export type Write =
  | { type: 'new_message'; message: Message; text: string }
  | { type: 'message'; message: Message }
  | { type: 'response'; message: Message; text: string }
  | { type: 'request'; request: Request }
  | { type: 'hand_over'; text: string | null }
  | { type: 'preserved_state'; state: PreservedState | null }
  | { type: 'remember'; subject: RequestSubject }
  | { type: 'forget_remembered' }
  | { type: 'audit'; operation: string; success: boolean; cause?: string }
  /** For the task that the agent holds, if any. */
  | { type: 'task'; event: TaskEvent }
  /** Without `taskId`, it counts for the task that the agent holds, if any. */
  | { type: 'spent'; usd: number; taskId: TaskId | null }
  | { type: 'model_answered' };

/** A private copy of an agent, which the handlers of one event change in place. */
export class Draft {
  readonly agent: AgentFields;
  readonly writes: Write[] = [];
  readonly now: number;
  readonly program: ProgramWords;
  lastTick: number;
  #ids = 0;

  constructor(
    { inbox, requests, ...rest }: Agent,
    private readonly moment: Moment,
  ) {
    // A queue can be long, so messages and requests are replaced whole and never copied.
    this.agent = { ...structuredClone(rest), inbox, requests };
    this.now = moment.now;
    this.program = moment.program;
    this.lastTick = moment.lastTick;
  }

  get run(): Run | null {
    return runOf(this.agent);
  }

  get isListening(): boolean {
    return isListening(this.run, this.moment.openPolls);
  }

  nextTick(): number {
    return ++this.lastTick;
  }

  newId<Prefix extends string>(prefix: Prefix): Id<Prefix> {
    return derivedId(prefix, this.moment.seed, this.#ids++);
  }

  write(write: Write): void {
    this.writes.push(write);
  }

  warn(topic: WarningTopic, warning: string | null): void {
    if (warning) this.agent.warnings[topic] = warning;
    else delete this.agent.warnings[topic];
  }

  clearWarnings(...topics: WarningTopic[]): void {
    for (const topic of topics) this.warn(topic, null);
  }
}

export type Handlers<Events> = { [Type in keyof Events]: (draft: Draft, event: Events[Type]) => void };
