// Warnings that follow from an agent's present state, and so are never stored.
import { runOf, type Agent } from '../core/agent/agent.ts';
import { activityOf } from '../core/agent/state.ts';
import { briefDuration, counted } from '../core/text.ts';
import type { Context } from '../engine/context.ts';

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
