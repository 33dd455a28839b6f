// The tools that an agent has, as mcp__muster-team__<name>. Every request to the model pays for their words.
import { z } from 'zod';
import type { TeamTool } from '../../bridge/wire.ts';
import { shownState, type Agent } from '../core/agent/agent.ts';
import { stateWords } from '../core/agent/status.ts';
import { checkInput, jsonSchemaOf } from '../core/checked-input.ts';
import { messageOf, MusterError, validationError } from '../core/errors.ts';
import { pageOfList } from '../core/text.ts';
import { dependencyWarnings } from '../team/board/adding.ts';
import { findTask, released, saveTask } from '../team/board/board.ts';
import type { Team } from '../team/team.ts';
import { claimTask, messageTeammate, proposeTask, submitTask } from '../team/teammates.ts';
import { prepareWorktreeFor } from '../team/work/worktrees.ts';
import { identifier, offset, taskOrder } from './arguments.ts';
import { taskView, wholeTaskView } from './task-views.ts';

const LIST_CHARACTERS = 20_000;

/** `once` makes a change unless this call has made it already, and gives the id of what was changed. */
type Context = { team: Team; agent: Agent; once<Id extends string>(this: void, change: () => Id): Id };

const tool = <Input extends z.ZodObject>(
  description: string,
  input: Input,
  run: (input: z.output<Input>, context: Context) => unknown,
) => ({
  description,
  input,
  run: (given: unknown, context: Context) => run(checkInput(input, given), context),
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
    (input, { team, agent, once }) => ({
      message_id: once(() => messageTeammate(team, agent, input.agent_name, input.message)),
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
    (input, { team, agent, once }) => {
      const task = findTask(
        team,
        agent.sessionId,
        once(() => proposeTask(team, agent, input).id),
      );
      return { ...taskView(team, task), warnings: dependencyWarnings(team, [task]) };
    },
  ),

  claim_task: tool(
    'Makes a ready task yours, by default the most urgent, and returns it.',
    z.strictObject({ task_id: identifier.optional() }),
    async (input, { team, agent, once }) => {
      const task = findTask(
        team,
        agent.sessionId,
        once(() => claimTask(team, agent, input.task_id).id),
      );
      const warnings =
        agent.worktree?.workFor === task.id
          ? []
          : await prepareWorktreeFor(team, agent, task).catch((error: unknown) => {
              saveTask(team, released(task, 'NOT_STARTED'));
              throw error;
            });
      return { ...wholeTaskView(team, task, 0), warnings };
    },
  ),

  complete_task: tool(
    'Hands in your task, once it is done and checked. Then end your turn: if a check or merge fails, you are told.',
    z.strictObject({ summary: z.string().max(2000).describe('What changed, and how you checked it') }),
    (input, { team, agent, once }) => {
      const { id, status } = findTask(
        team,
        agent.sessionId,
        once(() => submitTask(team, agent, input.summary).id),
      );
      return { task_id: id, status };
    },
  ),
};

export const TEAM_TOOLS: TeamTool[] = Object.entries(TOOLS).map(([name, { description, input }]) => ({
  name,
  description,
  inputSchema: { ...jsonSchemaOf(input) },
}));

/** A bridge that lost the answer asks again with the same `callId`. */
export async function useTeamTool(
  team: Team,
  agent: Agent,
  { callId, name, input }: { callId: string; name: string; input: unknown },
) {
  const { store } = team;
  const audit = (resource: string, error?: MusterError) =>
    store.audit.add({
      operation: `agent_${name}`,
      resource_id: resource,
      success: !error,
      metadata: { agent_name: agent.name, error_type: error?.type },
    });
  const once: Context['once'] = <Id extends string>(change: () => Id) =>
    store.transaction(() => {
      const id = `${agent.id}/${callId}`;
      const earlier = store.calls.get(id);
      if (earlier) return earlier.effect as Id;
      const effect = change();
      store.calls.save({ id, time: Date.now(), operation: name, effect, metadata: {}, audited: true });
      audit(effect);
      return effect;
    });
  try {
    if (!Object.hasOwn(TOOLS, name)) throw validationError(`There is no tool ${name}.`);
    return {
      text: JSON.stringify(await TOOLS[name as keyof typeof TOOLS].run(input, { team, agent, once })),
      isError: false,
    };
  } catch (error) {
    if (!(error instanceof MusterError)) team.log(`${agent.name}'s ${name} failed`, error);
    else if (!name.startsWith('list_')) audit(agent.id, error);
    return { text: messageOf(error), isError: true };
  }
}
