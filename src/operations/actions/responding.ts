import type { Agent } from '../../core/agent/agent.ts';
import { answerFor, type Reply } from '../../core/agent/answers.ts';
import { isAnsweredOnScreen, type Request, type RequestSubject } from '../../core/agent/request.ts';
import { isOutOfContact } from '../../core/agent/state.ts';
import { operationError, timeoutError, validationError } from '../../core/errors.ts';
import { Unreachable } from '../../core/passing-errors.ts';
import { startOf } from '../../core/text.ts';
import { agentWithId, findRequest, findSession } from '../../engine/lookups.ts';
import { enqueue } from '../../engine/messages.ts';
import { changeAgent } from '../../engine/transitions.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { checkAnswer } from './policy.ts';
import { allowInSession } from './session-settings.ts';

const SETTLE_MS = 45_000;

const REPEATS = { count: 3, among: 50 };

const WHY_SETTLED = {
  answered: 'it has been answered',
  elsewhere: "it was answered or dismissed in the agent's tab, or its turn was interrupted",
  agent_ended: "the agent's process ended",
};

const tooLate = (why: string) =>
  operationError(
    `The request is already settled, so this answer was not used: ${why}. get_session_status shows what is open.`,
  );

export async function respond(
  team: Team,
  call: Call,
  requestId: string,
  reply: Reply,
  scope: 'agent' | 'session',
): Promise<Request> {
  if (scope === 'session' && !reply.remember) throw validationError('scope goes with remember.');
  const id = call.once(() => {
    const request = findRequest(team, requestId);
    if (request.settled || request.answer) throw tooLate(WHY_SETTLED[request.settled ?? 'answered']);
    const answer = answerFor(request.subject, reply);
    checkAnswer(team, call, request, answer);
    team.rules.checkAnswer(request, answer);
    const agent = changeAgent(team, request.agentId, { type: 'request_answered', requestId: request.id, answer });
    // An approval has no room for words, so they follow it into the same turn.
    if (answer.type !== 'deny' && reply.reason?.trim())
      enqueue(team, agent, { header: '', text: reply.reason }, { source: 'caller', when: 'steer' });
    if (scope === 'session') rememberInSession(team, agent, request.subject);
    return request.id;
  });
  const stored = findRequest(team, id);
  const { agentId } = stored;
  if (isAnsweredOnScreen(stored) && !stored.settled) {
    await team.engine.inspector.queue.step(agentId).catch((error: unknown) => {
      if (!(error instanceof Unreachable)) throw error;
    });
  }
  const probe = () => {
    const request = team.store.requests.get(id);
    if (!request) throw tooLate(WHY_SETTLED.agent_ended);
    if (!request.settled && !request.answer)
      throw operationError("The answer could not be entered. Try again, or answer in the agent's tab.");
    return (request.settled !== null || isOutOfContact(agentWithId(team, agentId))) && request;
  };
  const request = await team.changes.until([agentId], probe, call.deadline.within(SETTLE_MS));
  if (!request?.settled) {
    throw timeoutError(
      'The answer is stored, and the agent will get it as soon as it can. Do not answer again; follow it with wait_for_agents.',
    );
  }
  if (request.settled !== 'answered') throw tooLate(WHY_SETTLED[request.settled]);
  return request;
}

function rememberInSession(team: Team, { id, sessionId }: Agent, subject: RequestSubject): void {
  const rules = team.rules.rulesFor(subject);
  if (rules.length === 0)
    throw validationError(
      `${team.rules.words.name} offers no rule for this, so nothing was answered. Leave scope out, or write a rule with update_session.`,
    );
  allowInSession(team, findSession(team, sessionId), rules, id);
}

/** Names the rules that would have spared this request and several before it. */
export function suggestRules({ store, rules }: Team, { sessionId }: Agent, subject: RequestSubject): string | null {
  const allowed = store.sessions.find(sessionId)?.allowedTools ?? [];
  const earlier = store.requests
    .lastAllowed(sessionId, REPEATS.among)
    .map((request) => rules.rulesFor(request.subject));
  const common = rules
    .rulesFor(subject)
    .filter((rule) => !allowed.includes(rule) && earlier.filter((each) => each.includes(rule)).length >= REPEATS.count);
  if (common.length === 0) return null;
  return `Agents keep asking for this. If the user agrees, add ${startOf(common.join(' and '), 500)} to allowed_tools with update_session.`;
}
