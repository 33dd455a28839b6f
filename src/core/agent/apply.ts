import type { Agent } from './agent.ts';
import { handOverNext } from './delivery.ts';
import { Draft, type Handlers, type Moment, type Write } from './draft.ts';
import type { AgentEvent, EventFields } from './events.ts';
import { INTENTS } from './intents.ts';
import { OBSERVATIONS } from './observations.ts';
import { RESULTS } from './results.ts';
import { shownState } from './state.ts';
import { SURROUNDINGS } from './surroundings.ts';

export interface Transition {
  agent: Agent;
  writes: Write[];
  lastTick: number;
}

const HANDLERS: Handlers<EventFields> = { ...INTENTS, ...RESULTS, ...OBSERVATIONS, ...SURROUNDINGS };

/** The only way in which an agent, its messages or its requests change. */
export function apply<Type extends keyof EventFields>(
  before: Agent,
  event: AgentEvent<Type>,
  moment: Moment,
): Transition {
  const draft = new Draft(before, moment);
  HANDLERS[event.type](draft, event);
  drawConsequences(draft);
  const { agent } = draft;
  const [was, is] = [shownState(before), shownState(agent)];
  if (was.status !== is.status || was.activity !== is.activity) {
    agent.since = draft.now;
    agent.tick = draft.nextTick();
  }
  return { agent, writes: draft.writes, lastTick: draft.lastTick };
}

/** These follow from the state, whatever event led to it, so no reader sees a state in between. */
function drawConsequences(draft: Draft): void {
  const { agent } = draft;
  if (agent.seen.phase === 'starting' && agent.seen.run.reporter) {
    agent.seen = { phase: 'live', run: agent.seen.run };
    if (agent.wanted.type === 'running') agent.wanted.isNewConversation = false;
  }
  if (agent.contact.type === 'silent' && !draft.run) agent.contact = { type: 'in_touch' };
  handOverNext(draft);
}
