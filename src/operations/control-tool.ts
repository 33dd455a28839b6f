import * as z from 'zod';
import { budgetUsd, claudeConfig } from '../core/arguments.ts';
import { validationError } from '../core/errors.ts';
import { cancelQueued, compactAgent, interruptAgent, resumeAgent, showAgent, stopAgent } from './actions/control.ts';
import { agentName, identifier } from './arguments.ts';
import { programFor } from './headless.ts';
import { defineOperation } from './operation.ts';
import { freshAgentView } from './views.ts';

const PLAIN_ACTIONS = { interrupt: interruptAgent, compact: compactAgent, stop: stopAgent, show: showAgent };

export const controlTool = defineOperation({
  name: 'control_agent',
  title: 'Control an agent',
  description:
    'interrupt: ends its turn and the command that it is running; its queue goes on. cancel_queued: empties its queue. ' +
    "compact: summarises an idle agent's conversation, to free context. show: brings its tab to the front. " +
    'stop: ends its process, keeping its conversation and queue; a message or resume brings it back. ' +
    'resume: brings back one that is STOPPED, in ERROR, held or paused, and has it go on with its task. Resume a paused agent only if the user asks: they paused it, and a draft in its tab is lost.',
  effect: 'destroys',
  input: z.strictObject({
    agent_name: agentName,
    action: z.enum(['interrupt', 'compact', 'stop', 'resume', 'show', 'cancel_queued']),
    message_id: identifier.optional().describe('With cancel_queued: only this one'),
    budget_usd: budgetUsd.optional().describe('With resume: its new total budget'),
    claude_config: claudeConfig
      .optional()
      .describe('With resume: options to change. It restarts in the same conversation'),
    take_tasks: z.boolean().optional().describe('With resume: whether it is given tasks from now on'),
    take_reviews: z.boolean().optional().describe('With resume: the same for reviews'),
    headless: z
      .boolean()
      .optional()
      .describe('With resume: move it out of its tab, or into one, with its conversation'),
  }),
  returns: 'An Agent; after `cancel_queued`, with the number of `cancelled_messages`',
  audited: ['agent_name', 'action', 'message_id', 'claude_config', 'headless'],
  command: {
    words: 'control',
    positionals: ['agent_name', 'action'],
    examples: ['Agent_1 interrupt', 'Agent_1 resume --budget-usd 20 --model opus', 'Agent_1 resume --no-take-tasks'],
  },
  async run(team, { agent_name: name, action, message_id: messageId, ...changes }, call) {
    if (messageId !== undefined && action !== 'cancel_queued')
      throw validationError('message_id goes with the action cancel_queued.');
    const { budget_usd: budget, claude_config: config, take_tasks: takeTasks, take_reviews: takeReviews } = changes;
    const program = changes.headless === undefined ? undefined : programFor(changes.headless);
    if (action === 'resume')
      return freshAgentView(
        team,
        await resumeAgent(team, call, name, { budgetUsd: budget, config, program, takeTasks, takeReviews }),
      );
    if (Object.keys(changes).length > 0)
      throw validationError(
        'take_tasks, take_reviews, headless, budget_usd and claude_config go with the action resume.',
      );
    if (action !== 'cancel_queued') return freshAgentView(team, await PLAIN_ACTIONS[action](team, call, name));
    const { agent, cancelled } = cancelQueued(team, call, name, messageId);
    return { ...(await freshAgentView(team, agent)), cancelled_messages: cancelled };
  },
});
