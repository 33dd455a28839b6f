import * as z from 'zod';
import { respond, suggestRules } from './actions/responding.ts';
import { identifier } from './arguments.ts';
import { defineOperation } from './operation.ts';

export const respondTool = defineOperation({
  name: 'respond_to_request',
  title: 'Answer a request',
  description:
    "Answers what an agent is waiting for, by the request's kind. permission and plan: decision. question: answers. dialog: option. " +
    "Allowing lets the agent act on the user's computer, so ask the user unless they have already said what to allow. Next, wait_for_agents.",
  effect: 'destroys',
  input: z.strictObject({
    request_id: identifier,
    decision: z.enum(['allow', 'deny']).optional(),
    reason: z.string().max(10_000).optional().describe('What the agent is told with a decision'),
    remember: z.boolean().optional().describe('With allow: do not ask for the like again in this conversation'),
    scope: z
      .enum(['agent', 'session'])
      .default('agent')
      .describe("With remember. session makes it a rule for all the session's agents"),
    answers: z
      .record(z.string(), z.union([z.string().max(10_000), z.array(z.string().max(1000)).max(50)]))
      .optional()
      .describe("From each question's text to an option's label, a list of labels, or your own words"),
    option: z.string().max(1000).optional().describe("One of a dialog's options"),
  }),
  returns:
    '`request_id`, `agent_name`, `kind`, once the request is settled. `remembered` lists what `remember` has granted, and `suggestion` names a rule that would spare a request that keeps coming',
  audited: ['request_id', 'decision', 'option', 'scope'],
  command: {
    words: 'respond',
    positionals: ['request_id', 'decision'],
    examples: [
      'req_1a2b3c4d5e6f allow',
      'req_1a2b3c4d5e6f allow --remember --scope session',
      'req_1a2b3c4d5e6f deny --reason "Use the test database"',
      'req_1a2b3c4d5e6f --option "Yes, I trust this folder"',
    ],
  },
  async run(team, { request_id: requestId, scope, ...reply }, call) {
    const { id, agentId, subject, summary } = await respond(team, call, requestId, reply, scope);
    const agent = team.store.agents.get(agentId);
    const name = agent?.name ?? null;
    const granted = [
      ...new Set([...(scope === 'session' ? team.rules.rulesFor(subject) : []), ...team.rules.grantsOf(subject)]),
    ];
    const remembered = reply.remember ? granted : [];
    call.audit({
      agent_name: name,
      kind: subject.kind,
      request: summary,
      ...('tool' in subject && { tool_name: subject.tool }),
      ...(reply.remember && { remembered }),
    });
    const suggestion = agent && reply.decision === 'allow' ? suggestRules(team, agent, subject) : null;
    return { request_id: id, agent_name: name, kind: subject.kind, remembered, suggestion };
  },
});
