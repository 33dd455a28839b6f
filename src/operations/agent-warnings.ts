// Warnings that follow from an agent's present state, and so are never stored.
import type { Agent } from '../core/agent/agent.ts';
import { briefDuration, counted } from '../core/text.ts';

/** A model can think for a minute or so without a word. */
const LONG_SILENCE_MS = 120_000;

/** How long a working agent has shown no progress. */
export const silenceMs = ({ activity, run, since }: Agent): number | null =>
  activity === 'working' ? Math.max(0, Date.now() - Math.max(since, run?.heardAt ?? 0)) : null;

export function slownessWarning(agent: Agent): string | null {
  const { name, activity, run } = agent;
  if (activity !== 'working' || !run) return null;
  const silence = silenceMs(agent) ?? 0;
  // A tool's own time is shown already, and a build may rightly take long.
  if (silence >= LONG_SILENCE_MS && !run.live.tool) {
    return `${name} has been silent for ${briefDuration(silence)}. The model may be slow or hanging, or its process frozen. To end the turn, use control_agent with interrupt, or else with stop.`;
  }
  if (!run.live.retries) return null;
  return `${name} is waiting for the model: its request has failed ${counted(run.live.retries, 'time')}, and Claude Code is trying again.`;
}

/** Null while it has no process, or if its bridge is too old to have said. */
export const modeOf = ({ run, conversation }: Agent): string | null =>
  run?.bridge ? (run.mode ?? conversation?.switched.permission_mode ?? null) : null;

/** The setting may have changed since the agent started. */
export function approvalsWarning(agent: Agent, approvals: string): string | null {
  const { name, run, claudeConfig } = agent;
  if (approvals !== 'person' || !run?.bridge || claudeConfig.permission_mode === 'auto') return null;
  const mode = modeOf(agent) ?? claudeConfig.permission_mode;
  if (mode !== undefined && mode !== 'auto') return null;
  return `approvals is "person", but ${name} ${mode ? 'is' : 'may be'} in auto mode, where Claude Code approves actions itself. Resume it with permission_mode manual in its claude_config.`;
}

const MANY_FAILED_TURNS = 5;

export function failingTurnsWarning({ name, heldTurns = 0 }: Agent): string | null {
  if (heldTurns < MANY_FAILED_TURNS) return null;
  return `${name}'s last ${heldTurns} turns have all failed, so the pauses between them are growing, up to 30 minutes. read_agent has the error. If other agents get answers, compact or clear its conversation.`;
}

export function olderRunWarning({ name, run }: Agent): string | null {
  if (!run?.bridge || run.staysPut) return null;
  return `An earlier Muster started ${name}, so it lacks the guards against recaps, moves to another folder and going on by itself after a usage limit. Stop and resume it when it is idle.`;
}
