import * as z from 'zod';
import { findAgent } from '../../engine/lookups.ts';
import { attachCommandOf } from '../actions/control.ts';
import { checkIsPerson } from '../actions/policy.ts';
import { agentName } from '../arguments.ts';
import { defineOperation } from '../operation.ts';
import type { Team } from '../team.ts';

/** With its colours as escape sequences. Null while the agent has no terminal. */
export async function screenOf({ store, sites }: Team, name: string): Promise<string | null> {
  const agent = store.agents.named(name);
  return agent?.terminal && sites.isUp(agent) ? sites.programOf(agent).screen(agent.id, { colours: true }) : null;
}

export const screenTool = defineOperation({
  name: 'read_screen',
  title: "Read an agent's screen",
  description: "Gives an agent's screen with its colours.",
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ agent_name: agentName }),
  returns: '`screen`',
  run: async (team, input) => ({ screen: await screenOf(team, input.agent_name) }),
});

export const typeTool = defineOperation({
  name: 'type_in_terminal',
  title: "Type in an agent's terminal",
  description: "Sends keys to an agent's terminal, as the person at its tab would.",
  effect: 'destroys',
  forPeople: true,
  inChat: true,
  input: z.strictObject({ agent_name: agentName, keys: z.string().min(1).max(100_000) }),
  returns: 'Nothing',
  audited: ['agent_name'],
  async run(team, { agent_name: name, keys }, call) {
    checkIsPerson(team, call, 'type in a terminal');
    const agent = findAgent(team, name);
    attachCommandOf(agent);
    const { place } = team.sites.at(agent);
    // A key that is lost can be pressed again, but a second Enter could answer the next dialog.
    if (call.effect()) return {};
    call.once(() => agent.id);
    await place.type(agent.id, keys);
    return {};
  },
});
