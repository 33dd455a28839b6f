// An agent is one process, in one folder, with a conversation that no other agent has.
import type { EngineInterface, On } from 'claude-code';
import { session } from './session.ts';
import { socketTransport } from './socket.ts';
import { exchange } from './transport.ts';

const MOVES = {
  cd: 'Muster checks, merges and resumes this agent in the folder that it started in. Use /add-dir, or another agent.',
  teleport: "It would replace this agent's conversation and branch. Run `claude --teleport` in a terminal of your own.",
  desktop: "It would take this agent's conversation where Muster cannot follow it.",
};

export function stayPut(on: On): void {
  on('command.run', { command: ['cd', 'teleport', 'desktop'] }, ($, event, next) => {
    if (!session.connected) return next(event);
    return { text: `/${event.command} is off in a Muster agent. ${MOVES[event.command]}` };
  });

  on('session.load', async ($, event, next) => {
    if (!session.connected || !event.id || event.id === session.conversationId) return next(event);
    const skip = await whyNotResume($, event.id);
    return skip ? { skip } : next(event);
  });
}

async function whyNotResume($: EngineInterface, conversationId: string): Promise<string | null> {
  const asked = await exchange(socketTransport($), session.channel.sender, 'owner', { conversationId });
  if (asked.result !== 'replied')
    return 'Muster cannot be asked whether another agent has that conversation. Run `muster daemon start` and try again.';
  const { agentName } = asked.reply;
  if (agentName) return `That is ${agentName}'s conversation, and two agents cannot share one.`;
  // Claude Code keeps each folder's transcripts together, and follows a conversation to its folder.
  const { transcriptPath } = await $.session.info();
  const isFromHere = await $.fs.exists(transcriptPath.replace(/[^/]*$/, () => `${conversationId}.jsonl`));
  return isFromHere ? null : 'That conversation is from another folder, and would take this agent there.';
}
