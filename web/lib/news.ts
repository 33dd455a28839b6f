// What the view hands to the chat. It is sent in the user's name, so it has ids and counts, and none of the agents' words.
import { startOf } from '../../src/core/text.ts';
import type { Need } from './needs.ts';
import type { SessionState } from './team.ts';

/** A client may cut a message at 8,000. */
const MOST_CHARACTERS = 7000;

function lineOf(need: Need): string {
  switch (need.type) {
    case 'request':
      return `${need.agent.agent_name} waits for an answer to a ${need.request.kind} request, ${need.request.request_id}.`;
    case 'agent':
      return `${need.agent.agent_name} is ${need.agent.activity ?? need.agent.status}.`;
    case 'failure':
      return `${need.agent.agent_name}’s last turn failed.`;
    case 'budget':
      return 'Its budget is used up.';
    case 'task':
      return `${need.task.task_id} is ${need.task.status === 'BLOCKED' ? 'blocked' : 'waiting for review'}.`;
    case 'landing':
      return `${need.submission.task_id ?? `${need.submission.agent_name}’s work`} has not landed, and needs someone.`;
  }
}

export function newsOf(sessions: readonly SessionState[], needs: readonly Need[]): string {
  const parts = sessions.map((session) => {
    const counts = Object.entries(session.task_counts).map(([status, count]) => `${count} ${status}`);
    const own = needs.filter((need) => need.session === session).map((need) => `- ${lineOf(need)}`);
    return [`Session ${session.session_name}: ${counts.join(', ') || 'no tasks'}.`, ...own].join('\n');
  });
  const ask = 'Here is the news from Muster. Read the details with get_report, and tell me what you would do next.';
  return startOf([ask, ...parts].join('\n\n'), MOST_CHARACTERS);
}
