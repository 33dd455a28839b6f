// The tools that an agent has. Every request to the model pays for their words.
import * as z from 'zod';
import type { Agent } from '../core/agent/agent.ts';
import { shownState } from '../core/agent/state.ts';
import { stateWords } from '../core/agent/status.ts';
import { checkInput, jsonSchemaOf } from '../core/checked-input.ts';
import { messageOf, MusterError, validationError } from '../core/errors.ts';
import { backgroundText } from '../core/prompts/task-prompts.ts';
import { pageOfList } from '../core/text.ts';
import type { Context } from '../engine/context.ts';
import { findTask } from '../engine/lookups.ts';
import { changeTask } from '../engine/transitions.ts';
import { backgroundOf } from '../engine/work/briefs.ts';
import { prepareWorktreeFor } from '../engine/work/preparing.ts';
import type { TeamToolCall, TeamToolResult } from '../ports/program-link.ts';
import { blockTask, claimTask, completeTask, messageTeammate, proposeTask, submitReview } from './actions/teammates.ts';
import { identifier, offset, requireRemarks, reviewRemarks, taskOrder } from './arguments.ts';
import { dependencyWarnings } from './board/adding.ts';
import { CallRecord } from './call-record.ts';
import { taskView, wholeTaskView } from './task-views.ts';

const LIST_CHARACTERS = 20_000;

interface Use {
  team: Context;
  agent: Agent;
  call: CallRecord;
}

const tool = <Input extends z.ZodObject>(
  description: string,
  input: Input,
  run: (input: z.output<Input>, use: Use) => unknown,
) => ({
  description,
  input,
  run: (given: unknown, use: Use) => run(checkInput(input, given), use),
});

const TOOLS = {
  list_team: tool(
    'Lists the agents in your session, with what each is doing.',
    z.strictObject({}),
    (_, { team: { store }, agent }) =>
      store.agents.inSession(agent.sessionId).map((member) => ({
        agent_name: member.name,
        you: member.id === agent.id || undefined,
        specialization: member.specialization,
        state: stateWords(shownState(member)),
        task_id: store.tasks.heldBy(member.id)?.id ?? null,
        branch: member.worktree?.branch ?? null,
      })),
  ),

  message_agent: tool(
    'Sends a teammate a message, which it gets when it is free. You do not wait for an answer; one may come as a new message.',
    z.strictObject({ agent_name: identifier, message: z.string() }),
    (input, { team, agent, call }) => ({
      message_id: call.once(() => messageTeammate(team, agent, input.agent_name, input.message)),
    }),
  ),

  list_tasks: tool(
    "Lists the session's task board, or gives one task with its description.",
    z.strictObject({ task_id: identifier.optional(), offset }),
    (input, { team, agent }) => {
      if (input.task_id) return wholeTaskView(team, findTask(team, agent.sessionId, input.task_id), input.offset);
      const page = pageOfList(team.store.tasks.all(agent.sessionId), input.offset, LIST_CHARACTERS, (task) =>
        taskView(team, task),
      );
      return { tasks: page.content, next_offset: page.nextOffset };
    },
  ),

  add_task: tool(
    'Puts a new task on the board, for work that you should not do now.',
    taskOrder,
    (input, { team, agent, call }) => {
      const task = findTask(
        team,
        agent.sessionId,
        call.once(() => proposeTask(team, agent, input).id),
      );
      return { ...taskView(team, task), warnings: dependencyWarnings(team, [task]) };
    },
  ),

  claim_task: tool(
    'Makes a ready task yours, by default the most urgent, and returns it.',
    z.strictObject({ task_id: identifier.optional() }),
    async (input, { team, agent, call }) => {
      const task = findTask(
        team,
        agent.sessionId,
        call.once(() => claimTask(team, agent, input.task_id).id),
      );
      const warnings =
        agent.worktree?.workFor === task.id
          ? []
          : await prepareWorktreeFor(team, agent, task).catch((error: unknown) => {
              const held = team.store.tasks.heldBy(agent.id);
              if (held?.id === task.id) changeTask(team, held, { type: 'released', status: 'NOT_STARTED' });
              throw error;
            });
      return { ...wholeTaskView(team, task, 0), background: backgroundText(backgroundOf(team, agent, task)), warnings };
    },
  ),

  complete_task: tool(
    'Hands in your task, once it is done and checked. Then end your turn: if a check or merge fails, you are told.',
    z.strictObject({ summary: z.string().max(2000).describe('What changed, and how you checked it') }),
    (input, { team, agent, call }) => {
      const { id, status } = findTask(
        team,
        agent.sessionId,
        call.once(() => completeTask(team, agent, input.summary).id),
      );
      return { task_id: id, status };
    },
  ),

  block_task: tool(
    'Sets your task aside, to ask the user something or to give up. Then end your turn. The answer comes as a message, with your work in place.',
    z.strictObject({
      reason: z
        .string()
        .trim()
        .min(1)
        .max(950)
        .describe('The question, or what stops you, for someone who has not seen your work'),
    }),
    (input, { team, agent, call }) => ({
      task_id: call.once(() => blockTask(team, agent, input.reason).id),
      status: 'BLOCKED',
    }),
  ),

  submit_review: tool(
    'Gives your verdict on the work that you were asked to review. Then end your turn.',
    z.strictObject({ verdict: z.enum(['approve', 'request_changes']), ...reviewRemarks }),
    ({ verdict, comments = '', lines = [] }, { team, agent, call }) => {
      if (verdict === 'request_changes') requireRemarks({ comments, lines });
      return { submission_id: call.once(() => submitReview(team, agent, { verdict, comments, lines })), verdict };
    },
  ),
};

export const TEAM_TOOLS = Object.entries(TOOLS).map(([name, { description, input }]) => ({
  name,
  description,
  inputSchema: { ...jsonSchemaOf(input) },
}));

/** A program that lost the answer asks again with the same `callId`. */
export async function useTeamTool(
  team: Context,
  agent: Agent,
  { callId, name, input }: TeamToolCall,
): Promise<TeamToolResult> {
  const call = new CallRecord(team, `${agent.id}/${callId}`, `agent_${name}`, { agent_name: agent.name });
  const audit = (error?: MusterError) =>
    call.audit((effect) => ({
      resource_id: effect ?? agent.id,
      success: !error,
      metadata: { ...call.metadata, error_type: error?.type },
    }));
  const onlyReads = name.startsWith('list_');
  try {
    const used = Object.entries(TOOLS).find(([known]) => known === name)?.[1];
    if (!used) throw validationError(`There is no tool ${name}.`);
    const text = JSON.stringify(await used.run(input, { team, agent, call }));
    if (!onlyReads) audit();
    return { text, isError: false };
  } catch (error) {
    if (!(error instanceof MusterError)) team.log(`${agent.name}'s ${name} failed`, error);
    else if (!onlyReads) audit(error);
    return { text: messageOf(error), isError: true };
  }
}
