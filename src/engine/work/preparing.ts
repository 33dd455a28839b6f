// Moving an agent's worktree to what it works on next. What it had before is never lost, and never comes along.
import type { Agent } from '../../core/agent/agent.ts';
import { messageOf, MusterError } from '../../core/errors.ts';
import { mayBeHalfDone } from '../../core/passing-errors.ts';
import type { Fixed, Submission } from '../../core/submission/submission.ts';
import { awaitsRepair, type Task } from '../../core/task/task.ts';
import { baseName, type AgentWorktree } from '../../core/worktree.ts';
import { deadlineIn } from '../../ports/deadline.ts';
import type { Context } from '../context.ts';
import { dropShelf } from '../landing/tidying.ts';
import { agentWithId } from '../lookups.ts';
import { changeSubmission, changeTask, tellAgent } from '../transitions.ts';
import { holdingMessages, landingOf, worktreeOf } from './worktrees.ts';

const FETCH_MS = 20_000;

interface Destination {
  task: Task | null;
  /** A commit, in place of the base. */
  start?: string | undefined;
  isReview?: boolean;
  warnings?: string[];
}

/** Brings the agent's branch up to date for a task. Returns what the agent should know. */
export async function prepareWorktreeFor(context: Context, agent: Agent, task: Task): Promise<string[]> {
  const { store } = context;
  const { worktree } = agent;
  if (!worktree) return [];
  const isInPlace = worktree.workFor === task.id && !worktree.holdsReview;
  const earlier = store.submissions.get(task.submissionId);
  const goesOn = !isInPlace && task.due && task.due.type !== 'brief' && earlier?.state !== 'landed';
  const mended = goesOn && earlier?.offer?.mergeBase !== earlier?.offer?.commit ? earlier : undefined;
  // A task has one pull request, so even a new attempt builds on what that has.
  const pushed = isInPlace
    ? undefined
    : store.pulls.openFor(task.sessionId, task.id)?.pushes.findLast(({ isDone }) => isDone);
  const shelf = !isInPlace && task.due && task.due.type !== 'brief' ? task.shelf : undefined;
  const start = shelf ? `refs/heads/${shelf}` : (mended?.offer?.commit ?? pushed?.commit);
  const warnings = await moveWorktree(context, agent, { task, start, warnings: await fetchBase(context, agent) });
  if (mended) await dropShelf(context, mended);
  const current = shelf && store.tasks.get(task.sessionId, task.id);
  if (current) changeTask(context, current, { type: 'edited', fields: { shelf: undefined } });
  if (shelf) await landingOf(context, agent).dropShelf(worktree, shelf, `refs/heads/${worktree.branch}`);
  return pushed && !mended
    ? [...warnings, 'It has an open pull request, whose commits are on your branch. Build on them.']
    : warnings;
}

/** A brief or feedback may tell the agent to merge its base, earlier work or its pull request's branch. */
export async function shareBranches(context: Context, agent: Agent, { sessionId, id, note }: Task): Promise<void> {
  const { worktree } = agent;
  if (!worktree?.clone) return;
  const kept = note?.match(/muster[/-]agent_[\w-]+/g) ?? [];
  const pull = context.store.pulls.openFor(sessionId, id);
  const refs = [
    kept.map((branch) => `refs/heads/${branch}`),
    pull ? `refs/remotes/${worktree.remote}/${pull.branch}` : [],
  ];
  await landingOf(context, agent).share(worktree, refs.flat());
}

/** Gives the paths that the reviewer has in the base's version. */
export async function prepareForReview(context: Context, agent: Agent, { worktree, offer }: Fixed): Promise<string[]> {
  const { commit, paths } = await landingOf(context, agent).withhold(worktree, offer, context.rules.isConfiguration);
  await moveWorktree(context, agent, { task: null, start: commit, isReview: true });
  return paths;
}

export async function leaveReview(context: Context, agent: Agent): Promise<void> {
  await moveWorktree(context, agent, { task: null });
}

export async function followBase(context: Context, agent: Agent): Promise<void> {
  const warning = await holdingMessages(context, agent, () =>
    landingOf(context, agent).follow(worktreeOf(agent)),
  ).catch((error: unknown) => {
    if (!(error instanceof MusterError) || mayBeHalfDone(error)) throw error;
    return `Its worktree was not brought up to the base. ${error.message}`;
  });
  tellAgent(context, agent.id, { type: 'worktree_followed', warning });
}

/** Work goes on without the network. The tasks that this one depends on were fetched as they landed. */
async function fetchBase(context: Context, agent: Agent): Promise<string[]> {
  const worktree = worktreeOf(agent);
  if (!worktree.remote) return [];
  const fetching = landingOf(context, agent)
    .fetch(worktree)
    .then(() => null, messageOf);
  const trouble = await deadlineIn(context.clock, FETCH_MS).race(fetching);
  return trouble === null
    ? []
    : [`Work starts from ${baseName(worktree)} as it was last fetched. ${trouble ?? 'The remote is slow to answer.'}`];
}

/** Work that it did for a plain message stays, and lands with its next task, unless that starts from another commit. */
function shelfFor({ branch, workFor, holdsReview }: AgentWorktree, { task, start }: Destination): string | undefined {
  if (workFor && (workFor !== task?.id || holdsReview)) return `${branch}-${workFor.toLowerCase()}`;
  if (holdsReview) return `${branch}-review`;
  return start ? `${branch}-loose` : undefined;
}

async function moveWorktree(context: Context, { id }: Agent, destination: Destination): Promise<string[]> {
  const { store } = context;
  const { task, start, isReview, warnings: earlierWarnings = [] } = destination;
  const agent = agentWithId(context, id);
  const worktree = worktreeOf(agent);
  const landing = landingOf(context, agent);
  if (isReview) tellAgent(context, id, { type: 'review_begun' });
  const [habits, { shelvedOn, warning }] = await Promise.all([
    task ? landing.habits(worktree) : [],
    holdingMessages(context, agent, () =>
      landing.refresh(worktree, { shelveAs: shelfFor(worktree, destination), start }),
    ),
  ]);
  const own = [...earlierWarnings, ...(warning ? [warning] : [])];
  store.transaction(() => {
    const left = worktree.workFor && store.tasks.get(agent.sessionId, worktree.workFor);
    const kept = shelvedOn && !left ? [`What it had changed in its worktree is kept on branch ${shelvedOn}.`] : [];
    const warnings = [...own, ...habits, ...kept];
    tellAgent(context, id, {
      type: 'worktree_prepared',
      taskId: task?.id ?? null,
      warnings,
      review: isReview ? start : undefined,
    });
    if (!left || !shelvedOn) return;
    const submission = store.submissions.get(left.submissionId);
    if (submission && isOnItsWay(submission, left, agent))
      changeSubmission(context, submission.id, { type: 'shelved', branch: shelvedOn });
    else changeTask(context, left, { type: 'work_kept', by: agent.name, branch: shelvedOn });
  });
  return own;
}

/** The user need not hear of such a branch: it goes when the work lands or is taken up again. */
const isOnItsWay = ({ agentId, state, offer }: Submission, task: Task, agent: Agent): boolean =>
  agentId === agent.id && offer !== null && (task.status === 'REVIEW' || awaitsRepair(task) || state === 'landed');
