import type { MessageId } from '../names.ts';
import type { TaskId } from '../task/task.ts';
import type { Clone } from '../worktree.ts';
import type { OwedMerge, Tab, WarningTopic } from './agent.ts';
import type { PreparedText } from './message-text.ts';
import type { Envelope } from './message.ts';
import type { ProgramOptions, SwitchedOptions } from './options.ts';
import type { PreservedState } from './preserved-state.ts';
import type { NumberedReport } from './report.ts';
import type { Answer, ScreenRequest } from './request.ts';

export interface NewOptions {
  options: ProgramOptions;
  switched: SwitchedOptions;
  forgetsRemembered: boolean;
}

export interface Exit {
  code: number | null;
  signal: string | null;
  /** Its last output, and what the program's adapter read in that. */
  output: string;
  /** With `made_way`, what ran was a step before the program, which can be launched now. */
  cause: 'nothing_to_resume' | 'setup_failed' | 'made_way' | null;
  /** A sentence, if it ended because its machine did. */
  loss?: string;
}

/** What someone asks of an agent. `apply` throws if it cannot be granted. */
export interface Intents {
  message_sent: { id: MessageId; text: PreparedText; envelope: Envelope };
  queue_cancelled: { messageId?: string | undefined };
  interrupt_asked: object;
  compact_asked: object;
  stop_asked: object;
  resume_asked: {
    budgetUsd?: number;
    change?: NewOptions;
    program?: string | null;
    takeTasks?: boolean;
    takeReviews?: boolean;
  };
  rules_changed: object;
  session_budget_changed: { isSpent: boolean };
  renewal_asked: { taskId: TaskId };
  clear_asked: { preserve: boolean };
  conversation_asked: { handOver: string | null; warning: string | null };
  delete_asked: { startError: string | null };
  request_answered: { requestId: string; answer: Answer };
}

/** What came of the actions in `plan`. */
export interface Results {
  woken: object;
  port_assigned: { port: number };
  launch_begun: { runId: string; isResumed: boolean; hasFixedBudget?: boolean };
  launched: { runId: string; pid: number; attachCommand: string[]; warnings: string[]; isWatchOnly: boolean };
  /** `until` ends the sentence "It starts when …". */
  launch_postponed: { until: string };
  launch_failed: { error: string };
  ended: { wasForced: boolean };
  shutdown_failed: { error: string };
  /** `state` is left out if the one that was preserved before is to stay. */
  archived: { state?: PreservedState | null; warning: string | null };
  dismantled: object;
  removal_failed: { error: string };
  removed: object;
  probe_due: object;
  parking_due: object;
  restart_due: object;
}

/** What was heard or seen. One that names a run is ignored once that run is over. */
export interface Observations {
  reported: { runId: string; instance: number; reports: NumberedReport[] };
  poll_opened: object;
  host_lost: { why: string };
  caught_up: object;
  /** The model has answered another agent that shares this one's account and network. */
  model_answered: object;
  /** `exit` is null if its terminal is gone too. */
  exited: { runId: string; exit: Exit | null };
  start_failed: { runId: string; error: string };
  startup_dialog_seen: { runId: string; request: ScreenRequest; warning: string | null };
  startup_dialog_gone: { runId: string };
  dialog_seen: { runId: string; request: ScreenRequest };
  answer_entered: { requestId: string; outcome: 'answered' | 'elsewhere' | 'failed' };
  conversation_left: { runId: string };
}

/** Changes to what surrounds the process: its tab, its worktree and its work. */
export interface Surroundings {
  warned: { topic: WarningTopic; warning: string | null };
  attach_command_changed: { attachCommand: string[] };
  tab_opened: { tab: Tab };
  tab_closed: { tabId: string };
  tab_attempt_ended: { warning: string | null };
  worktree_placed: { clone: Clone; directory: string };
  worktree_made: { warnings: string[] };
  worktree_updating: { isUpdating: boolean };
  review_begun: object;
  /** With `review`, it has that commit checked out for a review. */
  worktree_prepared: { taskId: TaskId | null; warnings: string[]; review?: string };
  worktree_followed: { warning: string | null };
  /** Its worktree still has the work that landed, which is this commit. */
  work_landed: { commit: string | undefined; leavesNoWork: boolean };
  /** Something has happened to a submission of its that can end a wait. */
  submission_moved: object;
  merge_owed: { owedMerge: OwedMerge | null };
  work_delayed: { warning: string; isStalled: boolean };
  work_moved_on: object;
  task_given: object;
  task_told: { taskId: TaskId };
  task_claimed: { taskId: TaskId };
  task_handed_in: object;
  teammate_messaged: object;
}

export type EventFields = Intents & Results & Observations & Surroundings;

export type AgentEvent<Type extends keyof EventFields = keyof EventFields> = {
  [Each in Type]: { type: Each } & EventFields[Each];
}[Type];
