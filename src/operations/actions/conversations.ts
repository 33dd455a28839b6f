import type { AgentEvent } from '../../core/agent/events.ts';
import { errorOf, statusOf } from '../../core/agent/state.ts';
import { isCleared } from '../../core/agent/status.ts';
import { messageOf, operationError } from '../../core/errors.ts';
import type { AgentId, MessageId } from '../../core/names.ts';
import { handOverText } from '../../core/prompts/system-prompt.ts';
import { startOf } from '../../core/text.ts';
import { preservedOrNull, readPreserved } from '../../engine/agents/shutdown.ts';
import { agentWithId } from '../../engine/lookups.ts';
import { changeAgent } from '../../engine/transitions.ts';
import { landingOf } from '../../engine/work/worktrees.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { agentIdFor, awaitStart, finishShutdown, recordIntent } from './intents.ts';

const DESCRIBE_MS = 5000;

export async function clearConversation(team: Team, call: Call, name: string, preserve: boolean) {
  const id = agentIdFor(team, call, name);
  let queued: MessageId[] = [];
  call.progress(25, 'Ending Claude Code and saving its state');
  await recordIntent(team, call, id, ({ inbox }) => {
    queued = inbox.map((message) => message.id);
    return { type: 'clear_asked', preserve };
  });
  const agent = (await finishShutdown(team, id)) ?? agentWithId(team, id);
  const cancelled = queued.filter((each) => team.store.messages.get(each)?.stage === 'cancelled').length;
  return { agent, preserved: preservedOrNull(team, id), cancelled };
}

export async function startConversation(team: Team, call: Call, name: string, restore: boolean) {
  const id = agentIdFor(team, call, name);
  call.progress(25, 'Launching Claude Code');
  const git = restore && !call.effect() ? await describeGit(team, call, id) : null;
  await call.deadline.race(recordIntent(team, call, id, () => newConversation(team, id, restore, git)));
  const agent = await awaitStart(team, call, id);
  const error = errorOf(agent);
  // Cleared, it has been rolled back already: by a daemon that died before it could answer, or by another caller.
  if (error === null && !isCleared(statusOf(agent))) return { agent, restored: agent.conversation?.restored ?? false };
  if (error !== null) changeAgent(team, id, { type: 'clear_asked', preserve: true });
  await finishShutdown(team, id);
  throw operationError(
    `${agent.name}'s new conversation could not start. It is still cleared, with its state kept. ${error ?? 'Try again.'}`,
  );
}

/** A hand-over is of use without it, so a git that fails or is slow holds nothing up. */
async function describeGit(team: Team, call: Call, id: AgentId): Promise<string | null> {
  const agent = agentWithId(team, id);
  const describe = async () => landingOf(team, agent).describe(agent.workingDirectory);
  const described = describe().catch((error: unknown) => {
    team.log(`The state of git was left out of ${agent.name}'s hand-over`, error);
    return null;
  });
  return (await call.deadline.within(DESCRIBE_MS).race(described)) ?? null;
}

function newConversation(team: Team, id: AgentId, restore: boolean, git: string | null): AgentEvent {
  const type = 'conversation_asked';
  try {
    const state = restore ? readPreserved(team, id) : null;
    const warning = restore && !state ? 'No state was preserved, so this conversation starts without context.' : null;
    return { type, handOver: state && handOverText(state, { task: team.store.tasks.heldBy(id), git }), warning };
  } catch (error) {
    team.log(`${agentWithId(team, id).name}'s state could not be restored`, error);
    const warning = `The preserved state could not be read (${startOf(messageOf(error), 100)}), so this conversation starts without context.`;
    return { type, handOver: null, warning };
  }
}
