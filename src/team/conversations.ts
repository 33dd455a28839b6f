import { newConversation, warn, type Agent } from '../core/agent/agent.ts';
import type { Message } from '../core/agent/message.ts';
import { isCleared, moveTo } from '../core/agent/status.ts';
import { messageOf, operationError } from '../core/errors.ts';
import { startOf } from '../core/text.ts';
import { patiently } from '../host/patience.ts';
import type { Call } from './call.ts';
import { cancelForClear } from './delivery.ts';
import { handOverFor, preservedOrNull } from './preserve.ts';
import { agentWithId, changeAgent } from './roster.ts';
import { awaitStart } from './starting.ts';
import { agentIdFor, beginLaunch, finishStep, takeStep } from './steps.ts';
import type { Team } from './team.ts';

export async function clearConversation(team: Team, call: Call, name: string, keepState: boolean) {
  const id = agentIdFor(team, call, name);
  const { messages } = team.store;
  let queued: Message[] = [];
  call.progress(25, 'Ending Claude Code and saving its state');
  const agent = await takeStep(team, call, id, (current) => {
    queued = [...messages.at(id, 'handed'), ...messages.at(id, 'waiting')];
    if (current.status !== 'CONVERSATION_CLEARED') beginClear(team, current, keepState);
    else if (!keepState) team.store.agents.setNote(id, 'preserved_state', null);
  });
  const cancelled = queued.filter((message) => messages.get(message.id)?.stage === 'cancelled').length;
  return { agent: agent ?? agentWithId(team, id), preserved: preservedOrNull(team, id), cancelled };
}

function beginClear(team: Team, agent: Agent, preserve: boolean): void {
  moveTo(agent, 'CONVERSATION_CLEARING');
  Object.assign(agent, { step: { type: 'clear', preserve }, wanted: false, paused: false });
  cancelForClear(team, agent);
}

export async function startConversation(team: Team, call: Call, name: string, restore: boolean) {
  const id = agentIdFor(team, call, name);
  call.progress(25, 'Launching Claude Code');
  await patiently(
    takeStep(team, call, id, (agent) => beginConversation(team, agent, restore)),
    call,
  );
  const agent = await awaitStart(team, call, id);
  // Cleared, it has been rolled back already: by a daemon that died before it could answer, or by another caller.
  if (agent.status !== 'ERROR' && !isCleared(agent.status))
    return { agent, restored: agent.conversation?.restored ?? false };
  await team.steps.run(id, async () => {
    changeAgent(team, id, (failed) => failed.status === 'ERROR' && beginClear(team, failed, true));
    await finishStep(team, id);
  });
  throw operationError(
    `${agent.name}'s new conversation could not start. It is still cleared, with its state kept. ${agent.error ?? 'Try again.'}`,
  );
}

function beginConversation(team: Team, agent: Agent, restore: boolean): void {
  if (!isCleared(agent.status)) {
    throw operationError(
      `${agent.name} is ${agent.status} and still has a conversation. Call clear_agent_conversation first.`,
    );
  }
  let handOver: string | null = null;
  let warning: string | null = null;
  try {
    handOver = restore ? handOverFor(team, agent.id) : null;
    if (restore && !handOver) warning = 'No state was preserved, so this conversation starts without context.';
  } catch (error) {
    team.log(`${agent.name}'s state could not be restored`, error);
    warning = `The preserved state could not be read (${startOf(messageOf(error), 100)}), so this conversation starts without context.`;
  }
  team.store.agents.setNote(agent.id, 'hand_over', handOver);
  warn(agent, 'conversation', warning);
  warn(agent, 'ending', null);
  agent.conversation = newConversation(Date.now(), team.store.lastTick(), handOver !== null);
  beginLaunch(agent, 'CONVERSATION_STARTING');
}
