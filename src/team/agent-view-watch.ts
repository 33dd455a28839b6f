import type { Agent } from '../core/agent/agent.ts';
import type { AgentId } from '../core/names.ts';
import { Unreachable } from '../host/ssh-errors.ts';
// An agent that an older release started can still enter agent view. Its process lives on, and takes no message.
import { isAgentView } from '../programs/claude/screens.ts';
import { returnFromAgentView } from './own-conversation.ts';
import { changeAgent } from './roster.ts';
import type { Team } from './team.ts';

const UNTAKEN_MS = 3000;

export function watchForAgentView(team: Team): void {
  const { store, hosts, changes, log } = team;
  const due = new Set<AgentId>();

  const suspect = (id: AgentId): Agent | undefined => {
    const agent = store.agents.get(id);
    if (agent?.status !== 'ACTIVE' || agent.outOfReach || !agent.run?.bridge || agent.run.staysPut) return undefined;
    const { waiting, handed, delivered } = store.messages.countOpen(id);
    return agent.activity === 'working' && waiting + handed > 0 && delivered === 0 ? agent : undefined;
  };
  const look = async (id: AgentId) => {
    const agent = suspect(id);
    const screen = agent && (await hosts.runner(agent).screen(id));
    if (screen && isAgentView(screen) && suspect(id)) changeAgent(team, id, returnFromAgentView);
  };
  const attend = (id: AgentId) => {
    if (due.has(id) || !suspect(id)) return;
    due.add(id);
    const lookAndGoOn = async () => {
      await look(id).catch(
        (error: unknown) => error instanceof Unreachable || log('A screen could not be read', error),
      );
      due.delete(id);
      attend(id);
    };
    setTimeout(() => void lookAndGoOn(), UNTAKEN_MS).unref();
  };
  changes.subscribe(attend);
  for (const { id } of store.agents.all()) attend(id);
}
