// Warnings that follow from an agent's present state, and so are never stored.
import { runOf, type Agent } from '../core/agent/agent.ts';
import { activityOf, isInTransition, staysStopped } from '../core/agent/state.ts';
import { briefDuration, counted } from '../core/text.ts';
import type { Context, Records } from '../engine/context.ts';
import { nextActionFor, reviewHeldBy } from '../engine/work/board.ts';

/** A model can think for a minute or so without a word. */
const LONG_SILENCE_MS = 120_000;

/** How long a working agent has shown no progress. */
export const silenceMs = (agent: Agent, now: number): number | null =>
  activityOf(agent) === 'working' ? Math.max(0, now - Math.max(agent.since, runOf(agent)?.lastReportAt ?? 0)) : null;

export function slownessWarning(agent: Agent, now: number): string | null {
  const { name } = agent;
  const run = runOf(agent);
  const silence = silenceMs(agent, now);
  if (silence === null || !run) return null;
  // A tool's own time is shown already, and a build may rightly take long.
  if (silence >= LONG_SILENCE_MS && !run.live.tool) {
    return `${name} has been silent for ${briefDuration(silence)}. The model may be slow or hanging, or its process frozen. To end the turn, use control_agent with interrupt, or else with stop.`;
  }
  if (!run.live.retries) return null;
  return `${name} is waiting for the model: its request has failed ${counted(run.live.retries, 'time')}, and Claude Code is trying again.`;
}

/** Null while it has no process, or if its program is too old to have said. */
export function modeOf(agent: Agent): string | null {
  const run = runOf(agent);
  return run?.reporter ? (run.mode ?? agent.conversation?.switched.permission_mode ?? null) : null;
}

/** The setting may have changed since the agent started. */
export function approvalsWarning({ settings, rules }: Context, agent: Agent): string | null {
  if (settings.lastGood().approvals !== 'person' || !runOf(agent)?.reporter) return null;
  return rules.selfApprovalWarning(agent.name, agent.options, modeOf(agent));
}

const MANY_FAILED_TURNS = 5;

export function failingTurnsWarning({ name, heldTurns }: Agent): string | null {
  if (heldTurns < MANY_FAILED_TURNS) return null;
  return `${name}'s last ${heldTurns} turns have all failed, so the pauses between them are growing, up to 30 minutes. read_agent has the error. If other agents get answers, compact or clear its conversation.`;
}

export function olderRunWarning(agent: Agent): string | null {
  const { name } = agent;
  const run = runOf(agent);
  if (!run?.reporter || run.isGuarded) return null;
  return `An earlier Muster started ${name}, so it lacks the guards against recaps, moves to another folder and going on by itself after a usage limit. Stop and resume it when it is idle.`;
}

/** It has a task or a review, is not at it, and Muster will not tell it to go on. */
export function idleTaskWarning(records: Records, agent: Agent): string | null {
  const { id, name, wanted, inbox } = agent;
  const isStopped = wanted.type === 'stopped' && staysStopped(agent);
  const isIdle =
    (activityOf(agent) === 'idle' || wanted.type === 'parked') && !runOf(agent)?.live.backgroundTasks.length;
  if ((!isStopped && !isIdle) || isInTransition(agent) || inbox.length > 0) return null;
  const task = records.store.tasks.heldBy(id);
  const work = task?.status === 'IN_PROGRESS' ? task.id : !task && !isStopped && reviewHeldBy(records, agent)?.taskId;
  if (!work || nextActionFor(records, agent)) return null;
  const isOwnChoice = task && !task.dispatched && !agent.takeTasks;
  const why = isStopped ? 'it is stopped' : isOwnChoice ? 'its turn has ended' : 'its turn was interrupted';
  return `${name} does not go on with ${task ? work : `its review of ${work}`}, since ${why}. Use control_agent with resume, or send it a message.`;
}

export const oldRulesWarning = (agent: Agent): string | null =>
  runOf(agent)?.isOutdated
    ? `${agent.name} has its earlier rules until it has no turn, background task or draft, or until its next message. To apply the new ones now, stop and resume it.`
    : null;
