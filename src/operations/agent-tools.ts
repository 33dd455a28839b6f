import * as z from 'zod';
import { agentArguments } from '../core/arguments.ts';
import { parseAgentName } from '../core/names.ts';
import { findAgent } from '../engine/lookups.ts';
import { attachCommandOf } from './actions/control.ts';
import { clearConversation, startConversation } from './actions/conversations.ts';
import { createAgents } from './actions/creating-agents.ts';
import { deleteAgent } from './actions/deleting-agents.ts';
import { agentName, identifier, sessionId } from './arguments.ts';
import { defineOperation } from './operation.ts';
import { agentView, freshAgentView, freshAgentViews } from './views.ts';

export const createAgentTool = defineOperation({
  name: 'create_agent',
  title: 'Create an agent',
  description:
    "Starts a real Claude Code agent in the session's folder, in its own terminal tab, working by the ADDER+ method. " +
    'Next, give it work with send_message_to_agent. If the result has requests (such as whether to trust the folder), ' +
    'ask the user and answer with respond_to_request. If it is still STARTING, follow it with wait_for_agents.',
  effect: 'changes',
  input: z.strictObject({
    session_id: sessionId,
    agent_name: agentName.optional().describe('Agent_<number>. Default: the next free one'),
    role: identifier.optional().describe("worker, reviewer or one of the user's own. Other arguments override it"),
    count: z.int().min(1).max(100).optional().meta({ default: 1, description: 'How many to make' }),
    ...agentArguments.shape,
    from_conversation: z.uuid('give the id of a conversation, which /status shows in it').optional().meta({
      description:
        "The id of a Claude Code conversation that the user had in the session's folder, to start from a copy of",
      pattern: undefined,
    }),
  }),
  returns:
    'An Agent. With a `count` above 1 it is the first, and `agents` has all. A start that fails during the call is undone',
  audited: ['session_id', 'agent_name', 'role', 'claude_config', 'base', 'from_conversation', 'headless', 'host'],
  command: {
    words: 'create',
    positionals: ['session_id', 'agent_name'],
    examples: [
      'shop',
      'shop --role worker --count 3',
      'shop --worktree --take-reviews',
      'shop Agent_2 --specialization tests --model sonnet --permission-mode acceptEdits',
    ],
  },
  async run(team, input, call) {
    const agents = await createAgents(team, call, input);
    const first = await freshAgentView(team, agents[0]);
    return { ...first, ...(agents.length > 1 && { agents: await freshAgentViews(team, agents) }) };
  },
});

export const deleteAgentTool = defineOperation({
  name: 'delete_agent',
  title: 'Delete an agent',
  description:
    'Ends an agent with all its processes, closes its tab and cancels its queue. Its worktree is removed and its task released. It refuses an agent that is working or has unmerged work, unless force is set.',
  effect: 'destroys',
  input: z.strictObject({
    agent_name: agentName,
    force: z.boolean().default(false).describe('Delete it anyway. Unmerged work is kept on its branch'),
  }),
  returns: '`agent_name`, `kept_branch`, and `kept`, a list of notes on where any other work was put',
  audited: ['agent_name'],
  command: { words: 'delete', positionals: ['agent_name'], examples: ['Agent_1', 'Agent_1 --force'] },
  async run(team, input, call) {
    const { keptBranch, kept } = await deleteAgent(team, call, input.agent_name, input.force);
    if (keptBranch) call.audit({ kept_branches: [keptBranch] });
    return { agent_name: parseAgentName(input.agent_name), kept_branch: keptBranch, kept };
  },
});

export const clearTool = defineOperation({
  name: 'clear_agent_conversation',
  title: "Clear an agent's conversation",
  description:
    "Ends an agent's conversation: interrupts its turn, cancels its queue, ends its process and closes its tab. The agent keeps its name and role. " +
    'It takes no messages until you call start_new_agent_conversation. Repeating it is harmless.',
  effect: 'destroys',
  input: z.strictObject({
    agent_name: agentName,
    preserve_state: z
      .boolean()
      .default(true)
      .describe('Save its files and last exchanges for the next conversation. False also drops what was saved before'),
  }),
  returns: 'An Agent, with `preserved_state` and the number of `cancelled_messages`',
  audited: ['agent_name'],
  command: { words: 'clear', positionals: ['agent_name'], examples: ['Agent_1', 'Agent_1 --no-preserve-state'] },
  async run(team, input, call) {
    const { agent, preserved, cancelled } = await clearConversation(team, call, input.agent_name, input.preserve_state);
    return { ...agentView(team, agent), preserved_state: preserved, cancelled_messages: cancelled };
  },
});

export const startConversationTool = defineOperation({
  name: 'start_new_agent_conversation',
  title: 'Start a new conversation',
  description:
    'Starts a fresh Claude Code conversation, in a new tab, for an agent that clear_agent_conversation has cleared. Next, send it a message.',
  effect: 'changes',
  input: z.strictObject({
    agent_name: agentName,
    restore_context: z.boolean().default(true).describe('Tell it of its earlier task, files and last exchanges'),
  }),
  returns: 'An Agent, with `context_restored`. After a start that fails, the agent is still cleared',
  audited: ['agent_name'],
  command: {
    words: 'new-conversation',
    positionals: ['agent_name'],
    examples: ['Agent_1', 'Agent_1 --no-restore-context'],
  },
  async run(team, input, call) {
    const { agent, restored } = await startConversation(team, call, input.agent_name, input.restore_context);
    return { ...(await freshAgentView(team, agent)), context_restored: restored };
  },
});

export const locateTerminalTool = defineOperation({
  name: 'locate_terminal',
  title: "Find an agent's terminal",
  description: 'Gives the program and arguments that show an agent in a terminal.',
  effect: 'reads',
  forPeople: true,
  input: z.strictObject({ agent_name: agentName }),
  returns: '`command`, which is null for a headless agent',
  async run(team, input) {
    const agent = findAgent(team, input.agent_name);
    return { command: agent.terminal?.isWatchOnly ? null : attachCommandOf(agent) };
  },
});
