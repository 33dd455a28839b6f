// What must be so once the faults have stopped and nothing moves any more.
import assert from 'node:assert/strict';
import { runOf } from '../../../src/core/agent/agent.ts';
import { activityOf, isAtRest, isInTransition, statusOf } from '../../../src/core/agent/state.ts';
import { hasSpareShelf, isInQueue } from '../../../src/core/submission/submission.ts';
import { awaitsRepair } from '../../../src/core/task/task.ts';
import { hasNothingPending } from '../../../src/engine/work/board.ts';

/** Null if nothing is under way. An agent that waits for a person is at rest, and one that waits for the model is not. */
export function whyNotAtRest(world) {
  const { team, links } = world.startDaemon();
  if (links.get('box')?.isFrozen) return 'the link is frozen';
  if (!team.backlog.isEmpty || team.store.isFull()) return 'the records are behind';
  if (team.store.sessions.all().some(({ closing }) => closing)) return 'a session is closing';
  const active = team.store.sessions.all().flatMap(({ id }) => team.store.submissions.activeIn(id));
  const moving = active.find((each) => (isInQueue(each) && !each.isReadDue) || each.landingAs || hasSpareShelf(each));
  if (moving) return `a submission is on its way: ${JSON.stringify(moving)}`;
  const stale = team.store.pulls.open().find((pull) => isBehindTheForge(pull, active, world.forge));
  if (stale) return `a pull request is not dealt with: ${JSON.stringify(stale)}`;
  for (const agent of team.store.agents.all()) {
    const isAsking = agent.requests.some(({ answer }) => !answer) && !isInTransition(agent);
    const isHeld = agent.hold && statusOf(agent) === 'ACTIVE' && !(agent.hold.isOver && isAsking);
    if (
      agent.contact.type !== 'in_touch' ||
      isHeld ||
      !hasNothingPending(team, agent) ||
      !(isAsking || isAtRest(agent))
    )
      return `${agent.name} is ${activityOf(agent) ?? statusOf(agent)}: ${JSON.stringify(agent)}`;
    if (agent.requests.some(({ answer }) => answer)) return `${agent.name} has not got its answer`;
  }
  const busy = world.claudes.find(({ turn, isExiting }) => isExiting || (turn && !turn.request));
  return busy ? `${busy.launch.name} is still busy` : null;
}

function isBehindTheForge({ link, taskId, heard, trouble }, active, forge) {
  const pull = forge.pulls.find(({ number }) => number === link?.number);
  const published = active.find((submission) => submission.taskId === taskId && submission.state === 'published');
  if (!pull || pull.state !== 'open' || trouble) return Boolean(pull);
  if (!published) return false;
  const isUnheard = pull.remarks.some(({ id, mayWrite }) => mayWrite && !heard.includes(id));
  const isOurs = forge.headOf(pull) === published.offer.commit;
  return (
    isUnheard || forge.statusesOf(forge.headOf(pull))[0].state !== 'success' || (published.mayMerge !== null && isOurs)
  );
}

export async function checkAtRest(run) {
  const { world, promises } = run;
  const { sessions } = await run.call('get_session_status');
  checkNothingOwed(run);
  const agents = sessions.flatMap((session) => session.agents);
  for (const agent of agents) checkAgent(agent, world.claudeOf(agent.agent_id), run);
  const conversations = agents.flatMap(({ conversation_id }) => conversation_id ?? []);
  assert.equal(new Set(conversations).size, conversations.length, 'Two agents share a conversation');
  for (const { launch } of world.claudes)
    assert.ok(
      agents.some(({ agent_id }) => agent_id === launch.agentId),
      `${launch.name} runs, and no status shows it`,
    );
  for (const text of promises.texts) checkText(text, world.daemon.team.store);
  checkWork(run);
  checkCosts(world.daemon.team.store);
  promises.landings.checkAtRest(run.host);
  assert.equal(world.daemon.team.store.audit.verify().brokenAt, null);
}

/** `whyNotAtRest` asks Muster's own plans whether they are done. This does not, so it finds a plan that stops short. */
function checkNothingOwed({ world, promises }) {
  const { agents, tasks, messages, submissions } = world.daemon.team.store;
  for (const agent of agents.all()) {
    const { id, name, wanted, inbox } = agent;
    const task = tasks.heldBy(id);
    const isIdle = activityOf(agent) === 'idle';
    assert.ok(wanted.type !== 'parked' || inbox.length === 0, `${name} is parked, and has messages`);
    const isAwaited = inbox.some((message) => message.id === promises.awaited.get(name)?.id);
    assert.ok(
      wanted.type !== 'stopped' || !isAwaited || promises.mayHaveBeenEnded(name),
      `A message did not wake ${name}`,
    );
    if (!isIdle) continue;
    const own = submissions.activeBy(id);
    assert.ok(!own.some((each) => isInQueue(each) || each.isReadDue), `${name}'s work is never merged`);
    assert.ok(!task?.awaitsCheck || own.some((each) => each.id === task.submissionId), `${task?.id} is never checked`);
    const active = submissions.activeIn(agent.sessionId);
    if (own.some(({ taskId }) => !taskId) || active.some(({ reviewer }) => reviewer?.id === id)) continue;
    const returned = tasks.all(agent.sessionId).find((each) => awaitsRepair(each) && each.assignee === name);
    assert.ok(task || !returned, `${name} is never given back ${returned?.id}`);
    const unreviewed = active.find(
      (each) =>
        each.state === 'in_review' &&
        each.taskId &&
        each.offer &&
        !each.isReadDue &&
        !each.reviewer &&
        each.reviews.length === 0 &&
        !each.isForCaller &&
        ![each.agentId, ...(each.coauthors ?? [])].includes(id) &&
        !each.passedOverBy.includes(id),
    );
    assert.ok(task || !agent.takeReviews || !unreviewed, `${name} never reviews ${unreviewed?.taskId}`);
    const ready = tasks.all(agent.sessionId).find((each) => isReady(each, tasks) && each.assignee === null);
    assert.ok(task || !agent.takeTasks || !ready, `${name} is never given ${ready?.id}`);
    const lastTurn =
      task?.status === 'IN_PROGRESS' && task.dispatched && messages.lastEnded(id, task.briefedTick)?.stage;
    assert.ok(!task?.due && lastTurn !== 'failed' && lastTurn !== 'answered', `${task?.id} is never followed up`);
  }
}

const isReady = ({ sessionId, status, dependsOn }, tasks) =>
  status === 'NOT_STARTED' && dependsOn.every((id) => tasks.get(sessionId, id).status === 'COMPLETE');

function checkAgent(view, claude, { promises, host, world }) {
  const { agent_name: name, agent_id: id, status, activity, requests, queued_messages: queued } = view;
  assert.ok(!promises.deleted.has(name) || promises.mayFailToDelete, `${name} was deleted, and is still there`);
  if (status === 'UNKNOWN') return assert.match(view.error, /Repeat the call/, `${name} is UNKNOWN: ${view.error}`);
  assert.equal(status === 'ACTIVE', Boolean(claude?.bridge), `${name} is ${status}`);
  // With a very short park_after_minutes, it may be being parked at this moment.
  if (status !== 'STOPPED' || !view.attach_command)
    assert.equal(view.process_id, claude?.pid ?? null, `${name}'s process`);
  if (!claude)
    return assert.ok(
      status === 'ERROR' || view.attach_command || !host.terminals.has(id),
      `${name} has left its terminal`,
    );
  const asks = Boolean(claude.turn?.request ?? claude.dialog?.options ?? claude.asksForTrust);
  if (view.held_reason === null) assert.equal(requests.length > 0, asks, `${name} has ${requests.length} requests`);
  if (status !== 'ACTIVE') return;
  assert.equal(view.conversation_id, claude.conversationId, `${name}'s conversation`);
  if (activity === 'idle' && !runOf(world.daemon.team.store.agents.get(id)).isOutdated) {
    const { disallowedTools } = world.daemon.team.store.sessions.find(view.session_id);
    assert.deepEqual(claude.launch.config.disallowed_tools, disallowedTools, `${name} has old rules`);
  }
  if (activity === 'paused') assert.ok(promises.pauses.mayHold(name), `${name} is paused, though its pause was lifted`);
  if (activity === 'idle') assert.deepEqual([queued, claude.turn, claude.dialog], [0, null, null], `${name} is idle`);
}

function checkText({ id, agentName, takenBy, ending }, store) {
  if (!id) return;
  const message = store.messages.get(id);
  const label = `${id}, ${message?.preview}, is ${message?.stage}`;
  assert.equal(message?.agentName, agentName, `${id} was accepted, and is lost`);
  if (/waiting|cancelled/.test(message.stage)) assert.equal(takenBy, undefined, `${label} and was delivered`);
  if (message.endedAt === null) assert.ok(store.agents.get(message.agentId), `${label}, and its agent is gone`);
  const isLastCopy = ending?.claude.bridge === ending?.bridge;
  const wasHeard = ending && ending.seq <= Math.max(ending.bridge.storedSeq, isLastCopy ? ending.bridge.leftSeq : 0);
  if (!wasHeard && message.stage !== 'answered') return;
  assert.equal(message.stage, ending?.end.outcome, `${label}, and its turn was ${ending?.end.outcome}`);
  if (message.stage === 'answered') assert.equal(store.messages.body(id, 'response'), ending.end.answer, label);
}

function checkCosts({ agents, costs }) {
  for (const { id, name, sessionId, costUsd } of agents.all()) {
    const booked = costs.byAgent(sessionId).find((row) => row.id === id)?.usd ?? 0;
    assert.ok(Math.abs(booked - costUsd) < 1e-9, `${name} has cost ${costUsd}, and its session knows of ${booked}`);
  }
}

function checkWork({ host: { repository }, promises }) {
  const { landed, worktrees, branches, checkouts } = repository;
  assert.ok(worktrees.size > 0 || checkouts.size === 0, "The check's checkout outlasts every agent");
  const kept = new Set([
    ...landed,
    ...[...worktrees.values()].flatMap(({ edits }) => edits),
    ...[...branches.values()].flat(),
  ]);
  for (const { edit, claude } of promises.board.edits)
    assert.ok(kept.has(edit), `${claude.launch.name}'s work on ${edit.file} is lost`);
}
