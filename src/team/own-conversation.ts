// A bridge keeps its agent in its own conversation. These catch what gets past it, or past the bridge of an older release.
import { dirname } from 'node:path';
import type { NumberedEvent } from '../../bridge/wire.ts';
import { warn, type Agent } from '../core/agent/agent.ts';
import { isStarting, moveTo } from '../core/agent/status.ts';
import type { Records } from './team.ts';

export const ownerOf = ({ store }: Records, asker: Agent, conversationId: string): Agent | undefined =>
  store.agents
    .all()
    .find(
      ({ id, host, conversation }) => id !== asker.id && host === asker.host && conversation?.id === conversationId,
    );

/** A reloaded mod is in the conversation that it was in. Any other is another process with this run's environment. */
export const isCopy = ({ conversation }: Agent, events: NumberedEvent[]): boolean =>
  events.some((event) => event.type === 'hello' && event.conversationId !== conversation?.id);

/** Claude Code keeps each folder's transcripts together. */
export function isInOtherFolder({ conversation }: Agent, transcriptPath: string): boolean {
  const known = conversation?.transcriptPath;
  return Boolean(known && transcriptPath && dirname(known) !== dirname(transcriptPath));
}

/** Nothing is handed to an agent that has a step, so its messages wait for the new process. Call it in `changeAgent`. */
export function returnToOwnConversation(agent: Agent, cause: string): void {
  if (agent.step || (agent.status !== 'ACTIVE' && !isStarting(agent.status))) return;
  if (agent.status === 'ACTIVE') moveTo(agent, 'STARTING');
  agent.step = { type: 'launch', notBefore: Date.now() };
  warn(agent, 'moved', `It was restarted in its own conversation at ${new Date().toISOString()}, because ${cause}.`);
}

export const returnFromAgentView = (agent: Agent): void =>
  returnToOwnConversation(agent, "its conversation was moved to Claude Code's agent view");
