import type { AgentId } from '../core/names.ts';
import { shellLine } from '../host/shell-words.ts';
import type { Pane } from '../host/tmux.ts';
import { changeAgent } from './roster.ts';
import type { Team } from './team.ts';

const AGENT_ID = /^agent_[\da-f]{12}$/;

/**
 * Compares a host's tmux server with the records. It brings each agent's attach command up to date, and gives
 * warnings of what only the user can mend.
 */
export async function surveyTerminals(team: Team, host: string | null): Promise<string[]> {
  const { machine } = team.hosts.runner({ host });
  const tmux = await machine.tmux();
  const isKnown = (id: string) => {
    const agent = team.store.agents.get(id as AgentId);
    return Boolean(agent?.run || agent?.step || agent?.attachCommand);
  };
  const isStray = ([id, { exit }]: [string, Pane]) => AGENT_ID.test(id) && !exit && !isKnown(id);
  const panes = await tmux.panes();
  if (panes.size === 0) return [];
  const mismatch = await tmux.keepClient();
  for (const { id, attachCommand } of team.store.agents.all().filter((agent) => panes.has(agent.id))) {
    const current = machine.host.interactive(tmux.attachCommand(id));
    if (attachCommand && shellLine(attachCommand) !== shellLine(current))
      changeAgent(team, id, (agent) => (agent.attachCommand = current));
  }
  // One that was being stopped as the list was made has gone from a second list.
  const suspects = [...panes].filter(isStray).map(([id]) => id);
  const strays = suspects.length > 0 ? [...(await tmux.panes())].filter(isStray) : [];
  const warnings = strays
    .filter(([id]) => suspects.includes(id))
    .map(
      ([id, { pid }]) =>
        `An agent that Muster has no record of is running${machine.where}, as process ${pid}. Its records were most likely deleted. ` +
        `Tell the user, who can see it, and end it with /exit, by running: ${shellLine(machine.host.interactive(tmux.attachCommand(id)))}`,
    );
  return mismatch ? [...warnings, host ? `On host ${host}: ${mismatch}` : mismatch] : warnings;
}
