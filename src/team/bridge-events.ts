import { isAbsolute, relative } from 'node:path';
import type { NumberedEvent } from '../../bridge/wire.ts';
import { subjectOf, summaryOf } from '../claude/requests.ts';
import { newConversation, QUIET, warn, type Agent, type Run } from '../domain/agent.ts';
import { LIMITS } from '../domain/limits.ts';
import { abandonInFlight, endTurn, markRefused, markTaken } from './delivery.ts';
import { openRequest, settleRequests } from './roster.ts';
import type { Records } from './team.ts';

/** Records what a bridge reported. It runs inside `changeAgent`. */
export function applyEvent(records: Records, agent: Agent, run: Run, event: NumberedEvent): void {
  // The bridge's clock says when it happened, even if the daemon was away. It may be another machine's.
  const at = Math.min(event.at, Date.now());
  switch (event.type) {
    case 'hello':
      // A start-up dialog is over once the mod has loaded.
      settleRequests(records, agent, 'elsewhere');
      warn(agent, 'setup', null);
      return enterConversation(records, agent, event, at);
    case 'conversation':
      return enterConversation(records, agent, event, at);
    case 'live':
      run.live = event.state;
      return;
    case 'taken':
      for (const prompt of event.prompts) markTaken(records, agent, prompt, at);
      return;
    case 'refused':
      agent.paused ||= event.paused;
      return markRefused(records, agent, event.commandId, event.paused ? null : event.reason);
    case 'turn_ended':
      agent.crashes = 0;
      return endTurn(records, agent, event.end, at);
    case 'command_done': {
      const control = run.controls.find(({ id }) => id === event.commandId);
      run.controls = run.controls.filter((other) => other !== control);
      return warn(agent, 'control', event.error && `Its last ${control?.type ?? 'command'} failed: ${event.error}`);
    }
    case 'request_opened': {
      if (records.store.requests.get(event.requestId)) return;
      const subject = subjectOf(event.tool, event.input, event.suggestions);
      return openRequest(records, agent, { id: event.requestId, subject, summary: summaryOf(subject) });
    }
    case 'request_closed':
      return settleRequests(
        records,
        agent,
        event.answered ? 'answered' : 'elsewhere',
        ({ id }) => id === event.requestId,
      );
    case 'file_used':
      return noteFile(agent, event.path);
    case 'usage':
      agent.costUsd += event.addedUsd;
      agent.contextPercent = event.contextPercent;
      return;
    case 'paused':
    case 'person_typed':
      agent.paused = event.type === 'paused';
      return;
    case 'person_exited':
      run.exitedByPerson = true;
      agent.paused = false;
      return;
  }
}

/** A reloaded mod remembers nothing, so what the old copy held can be neither followed nor offered again. */
export function forgetOldBridge(records: Records, agent: Agent, run: Run): void {
  abandonInFlight(records, agent, "Claude Code reloaded Muster's mod.");
  run.live = QUIET;
  run.controls = [];
}

function enterConversation(
  { store }: Records,
  agent: Agent,
  { conversationId, transcriptPath }: { conversationId: string; transcriptPath: string },
  at: number,
): void {
  const known = agent.conversation;
  if (!known || (known.id !== null && known.id !== conversationId)) {
    // The person used /clear or /resume. The system prompt, and any hand-over in it, stays.
    agent.conversation = newConversation(at, store.lastTick(), known?.restored);
    agent.contextPercent = null;
  }
  if (agent.conversation) Object.assign(agent.conversation, { id: conversationId, transcriptPath });
}

function noteFile({ conversation, workingDirectory }: Agent, path: string): void {
  if (!conversation) return;
  const inside = isAbsolute(path) ? relative(workingDirectory, path) : path;
  const file = inside.startsWith('../') ? path : inside;
  conversation.activeFiles = [...conversation.activeFiles.filter((other) => other !== file), file].slice(
    -LIMITS.activeFiles,
  );
}
