import type { Agent } from '../../core/agent/agent.ts';
import { adderHeader, prepareText } from '../../core/agent/message-text.ts';
import { operationError } from '../../core/errors.ts';
import type { AgentId } from '../../core/names.ts';
import { briefText, failedCheckText, unfinishedText } from '../../core/prompts/task-prompts.ts';
import { MOST_CUT_OFF_TURNS, type Task } from '../../core/task/task.ts';
import { endOf } from '../../core/text.ts';
import { isMachineTrouble } from '../../core/trouble.ts';
import { changeAgent, findSession } from '../roster.ts';
import { enqueue } from '../sending.ts';
import type { Team } from '../team.ts';
import { runCheck } from '../work/checks.ts';
import { beginMerge, finishMerge } from '../work/merging.ts';
import { finishUpdate, prepareWorktreeFor } from '../work/worktrees.ts';
import { blockTask, completeTask, failRound, heldBy, released, saveTask } from './board.ts';
import { BACKGROUND_PATIENCE_MS, nextDuty, type Duty } from './duties.ts';
import { Retries, showRetry } from './retries.ts';

/** A failing check that speaks of a full disk or a lost network is run this often before the agent hears of it. */
const MOST_TROUBLED_CHECKS = 8;

/** Carries out each agent's duties, one at a time, whenever its records change. One that fails is tried again. */
export function startDispatcher(team: Team): void {
  const { store, changes, log } = team;
  const busy = new Set<AgentId>();
  const retries = new Retries();

  const attend = (id: AgentId) => {
    if (busy.has(id)) return;
    const agent = store.agents.get(id);
    const duty = agent && nextDuty(team, agent);
    const retry = retries.get(id);
    if (!agent || !duty) {
      if (!agent || !store.tasks.heldBy(id)) retries.forget(id);
      return agent?.warnings.retry ? showRetry(team, id, null) : undefined;
    }
    // A merge that a caller has asked for since then does not wait.
    const isNew = duty.type === 'merge' && (agent.lastMerge?.at ?? 0) > (retry?.failedAt ?? 0);
    if (retry && retry.notBefore > Date.now() && !isNew) return;
    busy.add(id);
    void carryOut(agent, duty).then((pauseMs) => {
      setTimeout(() => {
        busy.delete(id);
        attend(id);
      }).unref();
      if (pauseMs > 0) setTimeout(() => attend(id), pauseMs + 1).unref();
    });
  };
  const carryOut = async (agent: Agent, duty: Duty): Promise<number> => {
    const startedAt = Date.now();
    try {
      // It runs up to its first wait before anything else can, so two agents never claim one task.
      await perform(team, agent, duty, retries.get(agent.id)?.failures ?? 0);
      // Both only prepare for another duty, which may fail as before.
      if (duty.type === 'give' || duty.type === 'mend') return 0;
      retries.forget(agent.id);
      showRetry(team, agent.id, null);
      return 0;
    } catch (error) {
      log(`${agent.name}'s ${duty.type} failed`, error);
      const pauseMs = retries.failed(agent.id, Date.now() - startedAt);
      showRetry(team, agent.id, { duty, error, failures: retries.get(agent.id)?.failures ?? 0 });
      return pauseMs;
    }
  };
  const attendAll = () => store.agents.all().forEach(({ id }) => attend(id));
  changes.subscribe(attend);
  setInterval(attendAll, BACKGROUND_PATIENCE_MS / 10).unref();
  attendAll();
}

async function perform(team: Team, agent: Agent, duty: Duty, failures: number): Promise<void> {
  if (duty.type === 'merge') return finishMerge(team, agent);
  if (duty.type === 'mend') return finishUpdate(team, agent);
  const { task } = duty;
  const last = team.store.messages.lastEnded(agent.id, task.briefedTick);
  switch (duty.type) {
    case 'give':
      return void changeAgent(team, agent.id, (current) => {
        current.teammateMessages = 0;
        saveTask(team, {
          ...heldBy(team, agent, task),
          dispatched: true,
          due: { type: 'brief', forAnyone: task.assignee !== agent.name },
        });
      });
    case 'tell':
      return tell(team, agent, task);
    case 'verify':
      return verify(team, agent, task, failures);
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

/** The fault is likely to be in this agent's folder, so the others may have the task until this one tries again. */
async function prepareOrRelease(team: Team, agent: Agent, told: Task): Promise<string[]> {
  try {
    return await prepareWorktreeFor(team, agent, told);
  } catch (error) {
    const task = stillHeld(team, agent, told);
    if (task?.due?.type === 'brief' && task.due.forAnyone) saveTask(team, released(task, 'NOT_STARTED'));
    throw error;
  }
}

async function tell(team: Team, agent: Agent, told: Task): Promise<void> {
  const { store } = team;
  const isFirst = told.due?.type === 'brief';
  const notes = isFirst ? await prepareOrRelease(team, agent, told) : [];
  store.transaction(() => {
    const task = stillHeld(team, agent, told);
    if (!task) return;
    const isKnown = (agent.conversation?.startedTick ?? 0) <= task.briefedTick;
    const feedback = task.due?.type === 'feedback' ? task.due.text : null;
    const extra = [...notes, task.note, feedback ?? task.feedback ?? null].filter((text) => text !== null);
    const text =
      feedback && isKnown
        ? feedback
        : briefText(task, store.tasks.description(task), { again: !isFirst, notes: extra });
    enqueue(team, agent, prepareText(text, adderHeader(agent.name, agent.sessionId, task.priority)), {
      source: 'task',
    });
    saveTask(team, { ...task, due: null, feedback: feedback ?? task.feedback, briefedTick: store.lastTick() });
  });
}

async function verify(team: Team, agent: Agent, submitted: Task, failures: number): Promise<void> {
  if (agent.worktree) {
    const retry = agent.lastMerge?.retry;
    return finishMerge(
      team,
      changeAgent(team, agent.id, (current) => beginMerge(current, 'merge', { retry })),
    );
  }
  const { passed, log } = await runCheck(team, findSession(team, agent.sessionId), agent, agent.workingDirectory);
  if (!passed && isMachineTrouble(log) && failures < MOST_TROUBLED_CHECKS)
    throw operationError(`The check met a full disk or a lost network. It ends:\n${endOf(log, 600)}`);
  team.store.transaction(() => {
    const task = stillHeld(team, agent, submitted);
    if (task && passed) completeTask(team, task);
    else if (task) failRound(team, task, `the check failed: ${endOf(log, 500)}`, failedCheckText(task, null, log));
  });
}
