// The daemon's half of the bridge protocol. Null tells a bridge that its run is over or that it was replaced.
import { POLL_MS, type Command, type Routes, type Sender } from '../../bridge/wire.ts';
import type { Agent } from '../core/agent/agent.ts';
import { decisionOf } from '../programs/claude/requests.ts';
import { recordEvents } from './bridge-events.ts';
import { ownerOf } from './own-conversation.ts';
import { changeAgent } from './roster.ts';
import type { Records } from './team.ts';

export type BridgeHandlers = {
  [Route in keyof Routes]: (
    request: Sender & Routes[Route]['request'],
    signal: AbortSignal,
  ) => Promise<Routes[Route]['reply'] | null>;
};

/** A host's socket speaks for that host's agents only, whatever run it names. */
function speaker({ store }: Records, host: string | null, { runId, instance }: Sender): Agent | undefined {
  const agent = store.agents.withRun(runId);
  return agent?.host === host && instance >= (agent.run?.bridge?.instance ?? 0) ? agent : undefined;
}

type ToolUser = (agent: Agent, call: Routes['tool']['request']) => Promise<Routes['tool']['reply']>;

export const bridgeHandlers = (records: Records, useTool: ToolUser, host: string | null = null): BridgeHandlers => ({
  async tool(call) {
    const agent = speaker(records, host, call);
    return agent ? useTool(agent, call) : null;
  },

  async events({ events, ...sender }) {
    const id = speaker(records, host, sender)?.id;
    if (!id) return null;
    const { run } = recordEvents(records, id, sender.instance, events);
    return run?.bridge?.instance === sender.instance ? { acknowledged: run.bridge.seq } : null;
  },

  async owner({ conversationId, ...sender }) {
    const agent = speaker(records, host, sender);
    return agent ? { agentName: ownerOf(records, agent, conversationId)?.name ?? null } : null;
  },

  async commands({ known, ...sender }, signal) {
    const caller = speaker(records, host, sender);
    if (!caller) return null;
    const { id } = caller;
    const hangUp = records.listeners.add(sender);
    try {
      if (caller.run?.unheard) changeAgent(records, id, ({ run }) => run && (run.unheard = false));
      // Nothing is handed to an agent that is not listening, so something may have been waiting for this poll.
      if (records.store.messages.countOpen(id).waiting > 0)
        changeAgent(records, id, ({ run }) => run && (run.missedMessage &&= run.exiting !== null));
      const probe = () => {
        const agent = speaker(records, host, sender);
        if (!agent) return 'gone';
        const commands = agent.run?.bridge?.instance === sender.instance ? pendingCommands(records, agent, known) : [];
        return commands.length > 0 && commands;
      };
      const found = await records.changes.until([id], probe, {
        signal,
        deadline: Date.now() + (sender.pollMs ?? POLL_MS),
      });
      return found === 'gone' ? null : { commands: found ?? [] };
    } finally {
      hangUp();
    }
  },

  async decision({ requestId, ...sender }, signal) {
    const id = speaker(records, host, sender)?.id;
    if (!id) return null;
    const probe = () => {
      if (!speaker(records, host, sender)) return 'gone';
      // The event that opens the request travels separately, and may come later than this.
      const request = records.store.requests.get(requestId);
      if (request?.agentId !== id) return undefined;
      if (request.settled) return { decision: null, closed: true };
      return request.answer && { decision: decisionOf(request.subject, request.answer), closed: false };
    };
    const found = await records.changes.until([id], probe, {
      signal,
      deadline: Date.now() + (sender.pollMs ?? POLL_MS),
    });
    return found === 'gone' ? null : (found ?? { decision: null, closed: false });
  },
});

/** Read from the records each time, so a new daemon offers just what the last one did. */
function pendingCommands({ store }: Records, agent: Agent, known: string[]): Command[] {
  const submits = store.messages
    .at(agent.id, 'handed')
    .flatMap(({ id, commandId, prefix, when, source }): Command[] => {
      if (!commandId || known.includes(commandId)) return [];
      return [
        {
          id: commandId,
          type: 'submit',
          text: prefix + (store.messages.body(id, 'text') ?? ''),
          steer: when === 'steer',
          framed: source === 'teammate',
          allowanceUsd: agent.budgetUsd === null ? undefined : agent.budgetUsd - agent.costUsd,
        },
      ];
    });
  return [...submits, ...(agent.run?.controls ?? []).filter(({ id }) => !known.includes(id))];
}
