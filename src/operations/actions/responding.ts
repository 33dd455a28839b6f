import { answerFor, type Reply } from '../../core/agent/answers.ts';
import { isAnsweredOnScreen, type Request } from '../../core/agent/request.ts';
import { isOutOfContact } from '../../core/agent/state.ts';
import { operationError, timeoutError } from '../../core/errors.ts';
import { Unreachable } from '../../core/passing-errors.ts';
import { agentWithId, findRequest } from '../../engine/lookups.ts';
import { changeAgent } from '../../engine/transitions.ts';
import type { Call } from '../call.ts';
import type { Team } from '../team.ts';
import { checkAnswer } from './policy.ts';

const SETTLE_MS = 45_000;

const WHY_SETTLED = {
  answered: 'it has been answered',
  elsewhere: "it was answered or dismissed in the agent's tab, or its turn was interrupted",
  agent_ended: "the agent's process ended",
};

const tooLate = (why: string) =>
  operationError(
    `The request is already settled, so this answer was not used: ${why}. get_session_status shows what is open.`,
  );

export async function respond(team: Team, call: Call, requestId: string, reply: Reply): Promise<Request> {
  const id = call.once(() => {
    const request = findRequest(team, requestId);
    if (request.settled || request.answer) throw tooLate(WHY_SETTLED[request.settled ?? 'answered']);
    const answer = answerFor(request.subject, reply);
    checkAnswer(team, call, request, answer);
    team.rules.checkAnswer(request, answer);
    changeAgent(team, request.agentId, { type: 'request_answered', requestId: request.id, answer });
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
