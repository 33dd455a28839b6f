import { LIMITS } from '../limits.ts';
import type { TaskId } from '../task/task.ts';
import { startOf } from '../text.ts';
import type { Agent, Conversation } from './agent.ts';
import type { PreservedState } from './preserved-state.ts';

const FILES_CHARACTERS = 8000;

interface Sources {
  older: PreservedState | null;
  /** Oldest first. */
  exchanges: { message: string; response: string | null; state: string }[];
  taskId: TaskId | null;
}

/** What a conversation that is being cleared leaves for the next one. */
export function stateToPreserve(
  agent: Agent,
  conversation: Conversation,
  { older, exchanges, taskId }: Sources,
  now: number,
): PreservedState {
  // What a hand-over told this conversation is part of what it knew.
  const inherited = conversation.restored && conversation.finishedTick === undefined ? older?.context : undefined;
  const brief = (text: string) => startOf(text, LIMITS.handOverExchangeCharacters);
  const own = exchanges.map(({ message, response, state }) => ({
    message: brief(message),
    response: response && brief(response),
    state,
  }));
  return {
    agent_id: agent.id,
    conversation_metadata: {
      messages_sent: conversation.messagesSent,
      duration_minutes: Math.round((now - conversation.startedAt) / 6000) / 10,
      last_activity: new Date(conversation.lastActivityAt).toISOString(),
    },
    context: {
      working_directory: agent.workingDirectory,
      active_files: latestFiles([...(inherited?.active_files ?? []), ...conversation.activeFiles]),
      custom_state: {
        task_id: taskId,
        last_exchanges: [...(inherited?.custom_state.last_exchanges ?? []), ...own].slice(-LIMITS.handOverExchanges),
      },
    },
  };
}

function latestFiles(files: string[]): string[] {
  let size = 0;
  return [...new Set(files.toReversed())]
    .slice(0, LIMITS.activeFiles)
    .filter((file) => (size += file.length) <= FILES_CHARACTERS)
    .toReversed();
}
