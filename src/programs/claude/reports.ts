// The bridge's events in the core's words.
import { dirname, isAbsolute, relative } from 'node:path';
import { isLimitContinuation, type BridgeEvent, type NumberedEvent } from '../../../bridge/wire.ts';
import type { Agent } from '../../core/agent/agent.ts';
import type { HoldReason } from '../../core/agent/hold.ts';
import { PERMISSION_MODES } from '../../core/agent/options.ts';
import type { NumberedReport, Report } from '../../core/agent/report.ts';
import { subjectOf, summaryOf } from './requests.ts';

/** The API errors that every later message would meet too, by Claude Code's names for them. */
const HOLD_REASONS = new Map<string, HoldReason>([
  ['rate_limit', 'usage_limit'],
  ['billing_error', 'usage_limit'],
  ['authentication_failed', 'login'],
  ['oauth_org_not_allowed', 'login'],
  ['account_on_hold', 'login'],
  ['verification_required', 'login'],
  ['cloud_credential_error', 'login'],
  ['overloaded', 'outage'],
  // Any 5xx, and a connection that is refused, dropped or timed out.
  ['server_error', 'outage'],
]);

export const holdReasonOf = (errorKind: string): HoldReason | null => HOLD_REASONS.get(errorKind) ?? null;

/** Claude Code's settings and its command line have different names for one mode. */
const modeName = (mode: string): string => (mode === 'default' ? 'manual' : mode);

type Reporter = Pick<Agent, 'options' | 'workingDirectory'>;

export const reportsFrom = (events: NumberedEvent[], agent: Reporter): NumberedReport[] =>
  events.map((event) => ({ ...reportFrom(event, agent), seq: event.seq, at: event.at }));

function reportFrom(event: BridgeEvent, agent: Reporter): Report {
  switch (event.type) {
    case 'hello':
    case 'conversation':
      // Claude Code keeps each folder's transcripts together.
      return { ...event, folder: event.transcriptPath ? dirname(event.transcriptPath) : null };
    case 'taken': {
      // The bridge drops this prompt, unless it is from a release that did not.
      const isUnasked =
        event.prompts.length > 0 &&
        event.prompts.every(
          (each) => 'source' in each && each.source === 'background' && isLimitContinuation(each.text),
        );
      return { ...event, isUnasked };
    }
    case 'turn_ended': {
      const { end } = event;
      return { ...event, end: end.outcome === 'failed' ? { ...end, holdReason: holdReasonOf(end.errorKind) } : end };
    }
    case 'command_done':
      return { ...event, holdReason: event.errorKind === undefined ? undefined : holdReasonOf(event.errorKind) };
    case 'request_opened': {
      const subject = subjectOf(event.tool, event.input, event.suggestions);
      return { type: event.type, requestId: event.requestId, subject, summary: summaryOf(subject) };
    }
    case 'file_used': {
      const inside = isAbsolute(event.path) ? relative(agent.workingDirectory, event.path) : event.path;
      return { ...event, path: inside.startsWith('../') ? event.path : inside };
    }
    // The mode that it started in may be neither asked for nor kept.
    case 'started_in':
      return { type: 'switched', mode: modeName(event.mode), kept: {} };
    case 'switched':
      return switchOf(event, agent);
    case 'usage':
      return { ...event, limitResetsAt: Date.parse(event.limitResetsAt ?? '') || null };
    case 'live': {
      const hasSubagent = event.state.backgroundTasks.some(({ type }) => type === 'subagent');
      return { ...event, state: { ...event.state, hasSubagent } };
    }
    case 'no_tools':
    case 'refused':
    case 'request_closed':
    case 'progress':
    case 'exiting':
    case 'paused':
    case 'person_typed':
      return event;
  }
}

function switchOf({ mode: reported, model }: { mode?: string; model?: string }, { options }: Reporter): Report {
  const mode = reported && modeName(reported);
  const known = PERMISSION_MODES.find((name) => name === mode);
  // Muster passes bypassPermissions only where a caller was allowed to ask for it.
  const isKept = known && (known !== 'bypassPermissions' || options.permission_mode === known);
  return { type: 'switched', mode, kept: { ...(model && { model }), ...(isKept && { permission_mode: known }) } };
}
