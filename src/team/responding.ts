import { isUnseen } from '../core/agent/agent.ts';
import { answerFor, type Reply } from '../core/agent/answers.ts';
import { hasLeftScreen, type Answer, type Request } from '../core/agent/request.ts';
import { operationError, timeoutError, validationError } from '../core/errors.ts';
import { quoted } from '../core/names.ts';
import { within } from '../host/patience.ts';
import { Unreachable } from '../host/ssh-errors.ts';
import { answerElicitation, choose } from '../programs/claude/dialog-keys.ts';
import { resultOf } from '../programs/claude/elicitation.ts';
import type { Call } from './call.ts';
import { checkAnswer } from './policy.ts';
import { agentWithId, changeAgent } from './roster.ts';
import type { Records, Team } from './team.ts';

const SETTLE_MS = 45_000;

const WHY_SETTLED = {
  answered: 'it has been answered',
  elsewhere: "it was answered or dismissed in the agent's tab, or its turn was interrupted",
  agent_ended: "the agent's process ended",
};

export function findRequest({ store }: Records, id: string): Request {
  const request = store.requests.get(id.trim().toLowerCase());
  if (request) return request;
  // An agent's name is not taken for its request, which could by then be another than the one that was read.
  const agent = store.agents.all().find(({ name }) => name.toLowerCase() === id.trim().toLowerCase());
  const open = (agent ? store.requests.open(agent.id) : []).map((each) => `${each.id} (${each.summary})`);
  const hint =
    open.length > 0 ? `Give the id of what it asks: ${open.join('; ')}` : 'get_session_status shows the open ones.';
  throw validationError(`There is no request ${quoted(id)}. ${hint}`);
}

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
    // An answer that does not fit the form is refused before it is stored.
    if (request.onScreen?.elicitation) resultOf(request.onScreen.elicitation, answer);
    changeAgent(team, request.agentId, () => team.store.requests.save({ ...request, answer }));
    return request.id;
  });
  const { agentId, subject, onScreen } = findRequest(team, id);
  if (subject.kind === 'dialog' || onScreen)
    await team.steps.run(agentId, () => answerDialog(team, findRequest(team, id)));
  const probe = () => {
    const request = team.store.requests.get(id);
    if (!request) throw tooLate(WHY_SETTLED.agent_ended);
    return Boolean(request.settled || isUnseen(agentWithId(team, agentId))) && request;
  };
  const request = await team.changes.until([agentId], probe, within(call, SETTLE_MS));
  if (!request?.settled) {
    throw timeoutError(
      'The answer is stored, and the agent will get it as soon as it can. Do not answer again; follow it with wait_for_agents.',
    );
  }
  if (request.settled !== 'answered') throw tooLate(WHY_SETTLED[request.settled]);
  return request;
}

/** A mod cannot answer a dialog, so these alone are answered with keys. Call it in the agent's turn. */
export async function answerDialog(team: Team, request: Request): Promise<void> {
  const { agentId, answer } = request;
  if (request.settled || !answer) return;
  const update = (change: Partial<Request>) =>
    changeAgent(team, agentId, () => team.store.requests.save({ ...findRequest(team, request.id), ...change }));
  try {
    const chosen = await pressKeys(team, request, answer);
    update({ settled: chosen ? 'answered' : 'elsewhere' });
  } catch (error) {
    // The answer stays stored, and is given when the host is back.
    if (error instanceof Unreachable) return;
    update({ answer: null });
    throw error;
  }
}

async function pressKeys(team: Team, request: Request, answer: Answer): Promise<boolean> {
  const { agentId, subject, onScreen, openedAt } = request;
  const agent = agentWithId(team, agentId);
  const runner = team.hosts.runner(agent);
  if (onScreen?.elicitation && agent.run)
    return (
      !hasLeftScreen(request, agent.run) &&
      answerElicitation(runner, { agentId, runId: agent.run.id }, onScreen.elicitation, answer)
    );
  if (subject.kind !== 'dialog' || answer.type !== 'option') return false;
  return choose(runner, agentId, { text: subject.text, label: answer.label, isStartup: !onScreen, openedAt });
}
