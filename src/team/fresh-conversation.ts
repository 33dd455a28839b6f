// Both run inside `changeAgent`.
import { newConversation, warn, type Agent } from '../core/agent/agent.ts';
import type { Records } from './team.ts';

export function startFresh(records: Records, agent: Agent): void {
  const lost = agent.conversation;
  if (lost?.id && lost.messagesSent > 0) {
    warn(
      agent,
      'conversation',
      `The transcript of conversation ${lost.id} is gone, so ${agent.name} started a fresh one and remembers nothing of it.`,
    );
  }
  replaceConversation(records, agent, Date.now());
}

/** The hand-over, and the mode and model that the person chose, outlast the old conversation. */
export function replaceConversation({ store }: Records, agent: Agent, at: number): void {
  const old = agent.conversation;
  agent.conversation = { ...newConversation(at, store.lastTick(), old?.restored), switched: old?.switched ?? {} };
  agent.contextPercent = null;
  warn(agent, 'moved', null);
  store.agents.setNote(agent.id, 'remembered', null);
}
