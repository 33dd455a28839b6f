import { LIMITS } from '../limits.ts';
import { startOf } from '../text.ts';
import { changeRequest, openRequest, settleRequests } from './asking.ts';
import {
  dropStaleInterrupt,
  enforceBudget,
  finishControl,
  holdAfterFailure,
  interruptIfWorking,
  liftHold,
} from './controls.ts';
import { enterConversation, returnToOwnConversation } from './conversations.ts';
import { abandonInFlight, endTurn, markRefused, markTaken, takeBackUnseen } from './delivery.ts';
import type { Draft } from './draft.ts';
import type { Observations } from './events.ts';
import { isOverBudget } from './hold.ts';
import type { NumberedReport, Report } from './report.ts';
import { hasLeftScreen } from './request.ts';
import { QUIET, type Run } from './run.ts';

/** Applies what a program reported, except what is on record already. */
export function applyReports(draft: Draft, { runId, instance, reports }: Observations['reported']): void {
  const { agent, run } = draft;
  if (run?.id !== runId || instance < (run.reporter?.instance ?? 0)) return;
  if (run.reporter?.instance !== instance) {
    // A reloaded reporter is in the conversation that it was in. Any other is a second process with this run's id.
    const isCopy = reports.some(
      (report) => report.type === 'hello' && report.conversationId !== agent.conversation?.id,
    );
    if (run.reporter && isCopy) return returnToOwnConversation(draft, draft.program.conversationMoved);
    if (run.reporter) forgetOldReporter(draft, run);
    run.reporter = { instance, seq: 0 };
  }
  for (const report of reports) {
    if (report.seq <= run.reporter.seq) continue;
    applyReport(draft, run, report);
    run.reporter.seq = report.seq;
    run.lastReportAt = draft.now;
  }
}

function applyReport(draft: Draft, run: Run, report: NumberedReport): void {
  const { agent } = draft;
  // The program's clock says when it happened, even if the daemon was away. It may be another machine's clock.
  const at = Math.min(report.at, draft.now);
  switch (report.type) {
    case 'hello':
      // A start-up dialog is over once the program reports.
      settleRequests(draft, 'elsewhere');
      draft.clearWarnings('setup', 'tools');
      if (agent.worktree) agent.worktree.readyAt ??= at;
      return enterConversation(draft, report, at);
    case 'conversation':
      if (report.folder && agent.conversation?.folder && report.folder !== agent.conversation.folder)
        return returnToOwnConversation(draft, 'its tab had moved to a conversation in another folder');
      return enterConversation(draft, report, at);
    case 'no_tools':
      return draft.warn(
        'tools',
        `${draft.program.name} refused the team's tools, so ${agent.name} cannot complete tasks or write to teammates (${startOf(report.reason, 300)}). Once that is mended, stop and resume it.`,
      );
    case 'live':
      run.live = report.state;
      // One that has an answer is settled by whoever is entering that answer.
      return settleRequests(draft, 'elsewhere', (request) => !request.answer && hasLeftScreen(request, run));
    case 'taken':
      if (report.prompts.some((prompt) => 'source' in prompt && prompt.source === 'person'))
        dropStaleInterrupt(draft, run, at);
      for (const prompt of report.prompts) markTaken(draft, prompt, at);
      if (report.isUnasked) interruptIfWorking(draft, at);
      return enforceBudget(draft, { wasOver: true, at });
    case 'refused':
      if (report.paused && !isPauseOverruled(draft)) agent.pause ??= { cause: 'refused_message' };
      return markRefused(draft, report.commandId, report.paused ? null : report.reason);
    case 'turn_ended':
      agent.crashes = 0;
      if (report.end.outcome === 'failed') holdAfterFailure(draft, report.end.holdReason);
      if (report.end.outcome === 'answered') liftHold(draft);
      return endTurn(draft, report.end, at);
    case 'command_done':
      return finishControl(draft, run, report);
    case 'switched':
      if (report.mode) run.mode = report.mode;
      if (agent.conversation) Object.assign(agent.conversation.switched, report.kept);
      return;
    case 'request_opened':
      if (agent.requests.some(({ id }) => id === report.requestId)) return;
      return openRequest(draft, report.requestId, { subject: report.subject, summary: report.summary });
    case 'request_closed':
      return closeRequest(draft, report);
    case 'file_used':
      return noteFile(draft, report.path);
    case 'usage':
      return noteUsage(draft, report, at);
    case 'paused':
      if (!isPauseOverruled(draft)) agent.pause = { cause: 'key_press' };
      return;
    case 'person_typed':
      agent.pause = null;
      return;
    case 'exiting':
      run.exiting = { byPerson: report.byPerson ?? run.exiting?.byPerson ?? null };
      if (report.byPerson) agent.pause = null;
      if (takeBackUnseen(draft, report.heldCommandIds)) run.hasMissedMessage = true;
      return;
    case 'progress':
  }
}

/** A caller who ends or resumes a run lifts its pause, even one that is reported late. Parking lifts none. */
const isPauseOverruled = ({ agent: { wanted, seen } }: Draft): boolean =>
  wanted.type === 'running' ? seen.phase === 'retiring' && seen.reason === 'resumed' : wanted.type !== 'parked';

/** A new reporter remembers nothing, so what the old one held can be neither followed nor offered again. */
function forgetOldReporter(draft: Draft, run: Run): void {
  abandonInFlight(draft, draft.program.reporterReplaced);
  settleRequests(draft, 'elsewhere');
  run.live = QUIET;
  run.controls = [];
  run.exiting = null;
}

function closeRequest(draft: Draft, { requestId, answered }: Extract<Report, { type: 'request_closed' }>): void {
  const request = draft.agent.requests.find(({ id }) => id === requestId);
  if (answered && request?.answer?.type === 'allow' && request.answer.remember)
    draft.write({ type: 'remember', subject: request.subject });
  changeRequest(draft, requestId, { settled: answered ? 'answered' : 'elsewhere' });
}

function noteFile({ agent: { conversation } }: Draft, path: string): void {
  if (!conversation) return;
  const others = conversation.activeFiles.filter((other) => other !== path);
  conversation.activeFiles = [...others, path].slice(-LIMITS.activeFiles);
}

function noteUsage(draft: Draft, usage: Extract<Report, { type: 'usage' }>, at: number): void {
  const { agent } = draft;
  const wasOver = isOverBudget(agent);
  agent.costUsd += usage.addedUsd;
  agent.contextPercent = usage.contextPercent;
  const until = usage.limitResetsAt ?? 0;
  if (agent.hold?.reason === 'usage_limit' && until > draft.now) agent.hold = { ...agent.hold, until, probeAt: until };
  enforceBudget(draft, { wasOver, at });
  if (usage.addedUsd > 0) draft.write({ type: 'spent', usd: usage.addedUsd, taskId: agent.chargeTo ?? null });
}
