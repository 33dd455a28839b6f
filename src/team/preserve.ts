import type { Agent, Conversation } from '../core/agent/agent.ts';
import { preservedState, type PreservedState } from '../core/agent/preserved-state.ts';
import { LIMITS } from '../core/limits.ts';
import type { AgentId } from '../core/names.ts';
import { handOverText } from '../core/prompts/system-prompt.ts';
import { startOf } from '../core/text.ts';
import type { Records } from './team.ts';

const FILES_CHARACTERS = 8000;

/** Throws if what is stored cannot be read. */
function readPreserved({ store }: Records, id: AgentId): PreservedState | null {
  const stored = store.agents.note(id, 'preserved_state');
  return stored === undefined ? null : preservedState.parse(stored);
}

export function preservedOrNull(records: Records, id: AgentId): PreservedState | null {
  try {
    return readPreserved(records, id);
  } catch {
    return null;
  }
}

/** Null if nothing was preserved. Throws if it cannot be read. */
export function handOverFor(records: Records, id: AgentId): string | null {
  const state = readPreserved(records, id);
  return state && handOverText(state);
}

export function preserve(records: Records, agent: Agent, conversation: Conversation): void {
  const { messages, agents } = records.store;
  const older = preservedOrNull(records, agent.id);
  // A conversation that never started has nothing to say, and must not push out one that had.
  if (older && conversation.id === null) return;
  // What a hand-over told this conversation is part of what it knew.
  const inherited = conversation.restored ? older?.context : undefined;
  const brief = (text: string) => startOf(text, LIMITS.handOverExchangeCharacters);
  const exchanges = messages
    .lastExchanges(agent.id, conversation.startedTick, LIMITS.handOverExchanges)
    .toReversed()
    .map(({ id, stage }) => {
      const response = messages.body(id, 'response');
      return { message: brief(messages.body(id, 'text') ?? ''), response: response && brief(response), state: stage };
    });
  const state: PreservedState = {
    agent_id: agent.id,
    conversation_metadata: {
      messages_sent: conversation.messagesSent,
      duration_minutes: Math.round((Date.now() - conversation.startedAt) / 6000) / 10,
      last_activity: new Date(conversation.lastActivityAt).toISOString(),
    },
    context: {
      working_directory: agent.workingDirectory,
      active_files: latestFiles([...(inherited?.active_files ?? []), ...conversation.activeFiles]),
      custom_state: {
        task_id: records.store.tasks.heldBy(agent.id)?.id ?? null,
        last_exchanges: [...(inherited?.custom_state.last_exchanges ?? []), ...exchanges].slice(
          -LIMITS.handOverExchanges,
        ),
      },
    },
  };
  agents.setNote(agent.id, 'preserved_state', state);
}

function latestFiles(files: string[]): string[] {
  let size = 0;
  return [...new Set(files.toReversed())]
    .slice(0, LIMITS.activeFiles)
    .filter((file) => (size += file.length) <= FILES_CHARACTERS)
    .toReversed();
}
