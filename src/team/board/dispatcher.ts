import { briefText, failedCheckText, unfinishedText } from '../../claude/task-prompts.ts';
import type { Agent } from '../../domain/agent.ts';
import { messageOf } from '../../domain/errors.ts';
import { adderHeader, prepareText } from '../../domain/message-text.ts';
import type { AgentId } from '../../domain/names.ts';
import { MOST_CUT_OFF_TURNS, type Task } from '../../domain/task.ts';
import { endOf } from '../../domain/text.ts';
import { Unreachable } from '../../host/ssh-errors.ts';
import { changeAgent, findSession } from '../roster.ts';
import { enqueue } from '../sending.ts';
import type { Team } from '../team.ts';
import { runCheck } from '../work/checks.ts';
import { beginMerge, finishMerge } from '../work/merging.ts';
import { prepareWorktreeFor } from '../work/worktrees.ts';
import { blockTask, completeTask, failRound, heldBy, released, saveTask } from './board.ts';
import { BACKGROUND_PATIENCE_MS, nextDuty, type Duty } from './duties.ts';

const RETRY_MS = 5000;

/** Carries out each agent's duties, one at a time, whenever its records change. */
export function startDispatcher(team: Team): void {
  const { store, changes, log } = team;
  const busy = new Set<AgentId>();

  const attend = (id: AgentId) => {
    const agent = busy.has(id) ? undefined : store.agents.get(id);
    const duty = agent && nextDuty(team, agent);
    if (!agent || !duty) return;
    busy.add(id);
    const again = (delayMs: number) =>
      setTimeout(() => {
        busy.delete(id);
        attend(id);
      }, delayMs).unref();
    // It runs up to its first wait before anything else can, so two agents never claim one task.
    perform(team, agent, duty).then(
      () => again(0),
      (error: unknown) => {
        log(`${agent.name}'s ${duty.type} failed`, error);
        again(RETRY_MS);
      },
    );
  };
  const attendAll = () => store.agents.all().forEach(({ id }) => attend(id));
  changes.subscribe(attend);
  setInterval(attendAll, BACKGROUND_PATIENCE_MS / 10).unref();
  attendAll();
}

async function perform(team: Team, agent: Agent, duty: Duty): Promise<void> {
  if (duty.type === 'merge') return finishMerge(team, agent);
  const { task } = duty;
  const last = team.store.messages.lastEnded(agent.id, task.briefedTick);
  switch (duty.type) {
    case 'give':
      return void changeAgent(team, agent.id, (current) => {
        current.teammateMessages = 0;
        saveTask(team, { ...heldBy(team, agent, task), dispatched: true, due: { type: 'brief' } });
      });
    case 'tell':
      return tell(team, agent, task);
    case 'verify':
      return verify(team, agent, task);
    case 'recover':
      if (task.cutOffTurns + 1 >= MOST_CUT_OFF_TURNS)
        return blockTask(team, task, `${agent.name}'s turns on it keep failing: ${last?.error}`);
      return void saveTask(team, { ...task, cutOffTurns: task.cutOffTurns + 1, due: { type: 'brief_again' } });
    case 'nudge':
      // A turn spent on someone else's message is no failure at the task.
      if (last?.source !== 'task')
        return void saveTask(team, { ...task, due: { type: 'feedback', text: unfinishedText(task) } });
      return failRound(team, task, `its turn ended with: ${agent.lastReply ?? 'no reply'}`, unfinishedText(task));
  }
}

/** The task as it is now, if this agent still has it at the same stage. */
function stillHeld({ store }: Team, agent: Agent, before: Task): Task | undefined {
  const task = store.tasks.heldBy(agent.id);
  return task?.id === before.id && task.status === before.status ? task : undefined;
}

async function tell(team: Team, agent: Agent, told: Task): Promise<void> {
  const { store } = team;
  const isFirst = told.due?.type === 'brief';
  let notes: string[] = [];
  try {
    if (isFirst) notes = await prepareWorktreeFor(team, agent, told);
  } catch (error) {
    if (error instanceof Unreachable) throw error;
    // The fault is in this agent's folder, so any other task would meet it too.
    changeAgent(team, agent.id, (current) => {
      current.takeTasks = false;
      current.warnings.task = `Its worktree could not be brought up to date, so it takes no more tasks: ${messageOf(error)}`;
    });
    const task = stillHeld(team, agent, told);
    return task && void saveTask(team, released(task, 'NOT_STARTED'));
  }
  store.transaction(() => {
    const task = stillHeld(team, agent, told);
    if (!task) return;
    const isKnown = (agent.conversation?.startedTick ?? 0) <= task.briefedTick;
    const feedback = task.due?.type === 'feedback' ? task.due.text : null;
    const extra = [...notes, task.note, feedback].filter((text) => text !== null);
    const text =
      feedback && isKnown
        ? feedback
        : briefText(task, store.tasks.description(task), { again: !isFirst, notes: extra });
    enqueue(team, agent, prepareText(text, adderHeader(agent.name, agent.sessionId, task.priority)), {
      source: 'task',
    });
    saveTask(team, { ...task, due: null, briefedTick: store.lastTick() });
  });
}

async function verify(team: Team, agent: Agent, submitted: Task): Promise<void> {
  if (agent.worktree) return void changeAgent(team, agent.id, (current) => beginMerge(current, 'merge'));
  const { passed, log } = await runCheck(team, findSession(team, agent.sessionId), agent, agent.workingDirectory);
  team.store.transaction(() => {
    const task = stillHeld(team, agent, submitted);
    if (task && passed) completeTask(team, task);
    else if (task) failRound(team, task, `the check failed: ${endOf(log, 500)}`, failedCheckText(task, null, log));
  });
}
