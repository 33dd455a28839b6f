// Turns what a running Claude Code asks on its screen into a request, and closes a usage limit's menu once it is over.
import { setTimeout as sleep } from 'node:timers/promises';
import { isUnseen, type Agent } from '../core/agent/agent.ts';
import type { Request } from '../core/agent/request.ts';
import { newId, type AgentId } from '../core/names.ts';
import { Unreachable } from '../host/ssh-errors.ts';
import { closeLimitMenu, dialogOf } from '../programs/claude/dialog-keys.ts';
import { isLimitMenu, offeredOptions } from '../programs/claude/dialogs.ts';
import { isShowing, subjectOfElicitation } from '../programs/claude/elicitation.ts';
import { summaryOf } from '../programs/claude/requests.ts';
import { answerDialog } from './responding.ts';
import { changeAgent, openRequest, settleRequests } from './roster.ts';
import type { Team } from './team.ts';

/** A dialog may be half drawn at first, and Claude Code ignores keys for a moment after it appears. */
const STEADY_MS = 500;
/** One dialog can follow another with no event between them. */
const RECHECK_MS = 2000;
const LONGEST_RETRY_MS = 30_000;

type Found = Pick<Request, 'subject' | 'onScreen'>;

const keyOf = ({ subject, onScreen }: Found): string => JSON.stringify([subject, onScreen]);

export function watchDialogs(team: Team): void {
  const { store, steps, changes, log } = team;
  const watched = new Set<AgentId>();

  const watch = async (id: AgentId) => {
    let lastSeen: string | null = null;
    for (let pauseMs = 0; needsLook(team, id);) {
      await sleep(pauseMs, undefined, { ref: false });
      try {
        lastSeen = await steps.run(id, () => look(team, id, lastSeen));
        pauseMs = !lastSeen && requestOnScreen(team, id) ? RECHECK_MS : STEADY_MS;
      } catch (error) {
        if (!(error instanceof Unreachable)) log('A dialog could not be dealt with', error);
        pauseMs = Math.min(Math.max(pauseMs * 2, RECHECK_MS), LONGEST_RETRY_MS);
      }
    }
    watched.delete(id);
  };
  const attend = (id: AgentId) => {
    if (watched.has(id) || !needsLook(team, id)) return;
    watched.add(id);
    void watch(id);
  };
  changes.subscribe(attend);
  for (const { id } of store.agents.all()) attend(id);
}

const requestOnScreen = ({ store }: Team, id: AgentId): Request | undefined =>
  store.requests.open(id).find(({ onScreen }) => onScreen);

function needsLook(team: Team, id: AgentId): Agent | undefined {
  const agent = team.store.agents.get(id);
  if (agent?.status !== 'ACTIVE' || agent.step || isUnseen(agent) || !agent.run) return undefined;
  const { dialog, dialogAsks } = agent.run.live;
  const mayAsk = agent.hold ? agent.hold.isOver : dialog && dialogAsks !== false;
  return mayAsk || (agent.activity === 'needs_input' && requestOnScreen(team, id)) ? agent : undefined;
}

/** Gives what it saw and has not yet recorded, for the next look to compare. Call it in the agent's turn. */
async function look(team: Team, id: AgentId, lastSeen: string | null): Promise<string | null> {
  const before = needsLook(team, id);
  if (!before) return null;
  const answered = requestOnScreen(team, id);
  // The daemon that was given this answer may have died before it pressed a key.
  if (answered?.answer) {
    await answerDialog(team, answered);
    return null;
  }
  const runner = team.hosts.runner(before);
  const dialog = await dialogOf(runner, id);
  const live = needsLook(team, id)?.run?.live;
  if (!live) return null;
  if (live.dialog && dialog && isLimitMenu(dialog)) {
    await closeLimitMenu(runner, id);
    return null;
  }

  const elicitation = live.elicitations?.find((each) => isShowing(dialog?.text ?? '', each));
  const text = dialog?.text ?? `Claude Code is waiting for the person (${live.dialog}).`;
  const found: Found = elicitation
    ? { subject: subjectOfElicitation(elicitation), onScreen: { elicitation } }
    : { subject: { kind: 'dialog', text, options: dialog ? offeredOptions(dialog) : [] }, onScreen: {} };
  const open = requestOnScreen(team, id);
  if (live.dialog && open && keyOf(open) === keyOf(found)) return null;
  // A screen that never stands still is reported as it is at the second look.
  const isSteady = open ? keyOf(found) === lastSeen : lastSeen !== null;
  if (live.dialog && !isSteady) return keyOf(found);
  changeAgent(team, id, (agent) => record(team, agent, found));
  return null;
}

function record(team: Team, agent: Agent, found: Found): void {
  if (!agent.run) return;
  const { live } = agent.run;
  if (agent.hold?.isOver) agent.hold = null;
  // An older bridge does not say who opened a dialog. In a turn it is most likely Claude Code.
  const asks = live.dialogAsks ?? team.store.messages.countOpen(agent.id).delivered > 0;
  agent.run.live = { ...live, dialogAsks: asks };
  settleRequests(team, agent, 'elsewhere', ({ onScreen, answer }) => onScreen !== undefined && !answer);
  if (!live.dialog || !asks || requestOnScreen(team, agent.id)) return;
  const request = { id: newId('req'), summary: summaryOf(found.subject), ...found };
  openRequest(team, agent, request);
}
