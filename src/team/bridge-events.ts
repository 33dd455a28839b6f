import { isAbsolute, relative } from 'node:path';
import { isLimitContinuation, type NumberedEvent } from '../../bridge/wire.ts';
import { PERMISSION_MODES, QUIET, warn, type Agent, type Run } from '../core/agent/agent.ts';
import { isOverBudget } from '../core/agent/hold.ts';
import { hasLeftScreen } from '../core/agent/request.ts';
import { LIMITS } from '../core/limits.ts';
import type { AgentId } from '../core/names.ts';
import { startOf } from '../core/text.ts';
import { subjectOf, summaryOf, withRemembered, type Remembered } from '../programs/claude/requests.ts';
import { dropStaleInterrupt, finishControl, interruptIfWorking } from './bridge-controls.ts';
import { abandonInFlight, endTurn, markRefused, markTaken, takeBackUnseen } from './delivery.ts';
import { replaceConversation } from './fresh-conversation.ts';
import { enforceBudget, noteLimitReset, updateHold } from './holds.ts';
import { isCopy, isInOtherFolder, ownerOf, returnFromAgentView, returnToOwnConversation } from './own-conversation.ts';
import { changeAgent, openRequest, settleRequests } from './roster.ts';
import type { Records } from './team.ts';

/** Records what a copy of the mod reported, except what is on record already. */
export function recordEvents(records: Records, id: AgentId, instance: number, events: NumberedEvent[]): Agent {
  return changeAgent(records, id, (agent) => {
    const { run } = agent;
    if (!run || instance < (run.bridge?.instance ?? 0)) return;
    if (run.bridge?.instance !== instance) {
      if (run.bridge && isCopy(agent, events)) return returnFromAgentView(agent);
      if (run.bridge) forgetOldBridge(records, agent, run);
      run.bridge = { instance, seq: 0 };
    }
    for (const event of events) {
      if (event.seq <= run.bridge.seq) continue;
      applyEvent(records, agent, run, event);
      run.bridge.seq = event.seq;
      run.heardAt = Date.now();
    }
  });
}

function applyEvent(records: Records, agent: Agent, run: Run, event: NumberedEvent): void {
  // The bridge's clock says when it happened, even if the daemon was away. It may be another machine's.
  const at = Math.min(event.at, Date.now());
  switch (event.type) {
    case 'hello':
      // A start-up dialog is over once the mod has loaded.
      settleRequests(records, agent, 'elsewhere');
      warn(agent, 'setup', null);
      warn(agent, 'tools', null);
      if (agent.worktree) agent.worktree.readyAt ??= at;
      return enterConversation(records, agent, event, at);
    case 'conversation':
      if (isInOtherFolder(agent, event.transcriptPath))
        return returnToOwnConversation(agent, 'its tab had moved to a conversation in another folder');
      return enterConversation(records, agent, event, at);
    case 'no_tools':
      return warn(
        agent,
        'tools',
        `Claude Code refused the team's tools, so ${agent.name} cannot complete tasks or write to teammates (${startOf(event.reason, 300)}). Once that is mended, stop and resume it.`,
      );
    case 'live':
      run.live = event.state;
      // One that has an answer is settled by whoever is pressing its keys.
      return settleRequests(records, agent, 'elsewhere', (request) => !request.answer && hasLeftScreen(request, run));
    case 'taken':
      if (event.prompts.some((prompt) => 'source' in prompt && prompt.source === 'person'))
        dropStaleInterrupt(records, agent, run, at);
      for (const prompt of event.prompts) markTaken(records, agent, prompt, at);
      // The bridge drops this prompt, unless it is from a release that did not.
      if (
        event.prompts.length > 0 &&
        event.prompts.every(
          (prompt) => 'source' in prompt && prompt.source === 'background' && isLimitContinuation(prompt.text),
        )
      )
        interruptIfWorking(records, agent, at);
      return enforceBudget(records, agent, { wasOver: true, at });
    case 'refused':
      agent.paused ||= event.paused;
      return markRefused(records, agent, event.commandId, event.paused ? null : event.reason);
    case 'turn_ended':
      agent.crashes = 0;
      if (event.end.outcome !== 'interrupted')
        updateHold(records, agent, event.end.outcome === 'failed' ? event.end.errorKind : null);
      return endTurn(records, agent, event.end, at);
    case 'command_done':
      return finishControl(records, agent, run, event);
    case 'progress':
      return;
    case 'started_in':
      run.mode = modeName(event.mode);
      return;
    case 'switched':
      if (event.mode) run.mode = modeName(event.mode);
      return noteSwitch(agent, event);
    case 'request_opened': {
      if (records.store.requests.get(event.requestId)) return;
      const subject = subjectOf(event.tool, event.input, event.suggestions);
      return openRequest(records, agent, { id: event.requestId, subject, summary: summaryOf(subject) });
    }
    case 'request_closed':
      if (event.answered) noteRemembered(records, agent, event.requestId);
      return settleRequests(
        records,
        agent,
        event.answered ? 'answered' : 'elsewhere',
        ({ id }) => id === event.requestId,
      );
    case 'file_used':
      return noteFile(agent, event.path);
    case 'usage': {
      const wasOver = isOverBudget(agent);
      agent.costUsd += event.addedUsd;
      agent.contextPercent = event.contextPercent;
      noteLimitReset(agent, event.limitResetsAt);
      return enforceBudget(records, agent, { wasOver, at });
    }
    case 'paused':
    case 'person_typed':
      agent.paused = event.type === 'paused';
      return;
    case 'exiting':
      run.exiting = { byPerson: event.byPerson ?? run.exiting?.byPerson ?? null };
      agent.paused &&= !event.byPerson;
      if (takeBackUnseen(records, agent, event.heldCommandIds)) run.missedMessage = true;
      return;
  }
}

/** A reloaded mod remembers nothing, so what the old copy held can be neither followed nor offered again. */
function forgetOldBridge(records: Records, agent: Agent, run: Run): void {
  abandonInFlight(records, agent, "Claude Code reloaded Muster's mod.");
  settleRequests(records, agent, 'elsewhere');
  run.live = QUIET;
  run.controls = [];
  run.exiting = null;
}

function enterConversation(
  records: Records,
  agent: Agent,
  { conversationId, transcriptPath }: { conversationId: string; transcriptPath: string },
  at: number,
): void {
  const known = agent.conversation;
  const owner = known?.id === conversationId ? undefined : ownerOf(records, agent, conversationId);
  if (owner) return returnToOwnConversation(agent, `${owner.name}'s conversation was resumed in its tab`);
  if (!known || (known.id !== null && known.id !== conversationId)) {
    // The person used /clear or /resume. The system prompt, and any hand-over in it, stays.
    replaceConversation(records, agent, at);
  }
  if (agent.conversation) Object.assign(agent.conversation, { id: conversationId, transcriptPath });
}

function noteRemembered({ store }: Records, agent: Agent, requestId: string): void {
  const request = store.requests.get(requestId);
  if (request?.agentId !== agent.id || request.answer?.type !== 'allow' || !request.answer.remember) return;
  const before = store.agents.note(agent.id, 'remembered') as Remembered | undefined;
  store.agents.setNote(agent.id, 'remembered', withRemembered(before, request.subject));
}

function noteFile({ conversation, workingDirectory }: Agent, path: string): void {
  if (!conversation) return;
  const inside = isAbsolute(path) ? relative(workingDirectory, path) : path;
  const file = inside.startsWith('../') ? path : inside;
  conversation.activeFiles = [...conversation.activeFiles.filter((other) => other !== file), file].slice(
    -LIMITS.activeFiles,
  );
}

/** Claude Code's settings and its command line have different names for one mode. */
const modeName = (mode: string): string => (mode === 'default' ? 'manual' : mode);

function noteSwitch({ conversation, claudeConfig }: Agent, { mode, model }: { mode?: string; model?: string }): void {
  if (!conversation) return;
  if (model) conversation.switched.model = model;
  const known = PERMISSION_MODES.find((name) => name === (mode && modeName(mode)));
  // Muster passes bypassPermissions only where a caller was allowed to ask for it.
  if (known && (known !== 'bypassPermissions' || claudeConfig.permission_mode === known))
    conversation.switched.permission_mode = known;
}
