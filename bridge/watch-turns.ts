import type { On, SessionAppendInput, TurnCompleteInput } from 'claude-code';
import type { Author } from './prompts.ts';
import { session, type Turn } from './session.ts';
import { ignoreLateBusy } from './state-lag.ts';
import { reportUsage } from './usage.ts';
import { FAILED_TURN_NOTE, isLimitContinuation, PLUGIN_NAME, type TurnEnd } from './wire.ts';

export function watchTurns(on: On): void {
  on('prompt.submit', ($, event, next) => {
    const author = authorOf(event.origin);
    if (author === 'person') personTyped();
    if (event.origin.kind === 'task-notification') {
      session.dropTasks(({ id }) => event.text.includes(id));
      if (session.stoppedTasks.some((id) => event.text.includes(id))) {
        ignoreLateBusy($);
        return { drop: 'Muster interrupted this task.' };
      }
    }
    // The setting is off, but the limit's menu offers it again.
    if (session.connected && event.origin.kind === 'auto-continuation' && isLimitContinuation(event.text)) {
      ignoreLateBusy($);
      return { drop: 'Muster reported that message as failed, so it is not carried on. Send it again.' };
    }
    if (author !== 'muster' && event.turnId) session.prompts.queued({ author, text: event.text });
    else if (author !== 'muster') session.prompts.announced({ author, text: event.text });
    return next(event);
  });

  on('command.run', ($, event, next) => {
    // Claude Code opens the limit's menu by running this command in the person's name.
    if (authorOf(event.origin) === 'person' && event.command !== 'rate-limit-options') {
      personTyped();
      session.dialogs.personRanCommand();
    }
    return next(event);
  });

  on('session.append', { door: ['prompt', 'command', 'delivery', 'response'] }, ($, event, next) => {
    if (event.door === 'response') session.reportProgress();
    if (event.agentId) return next(event);
    const author = authorOf(event.origin);
    const text = event.message.content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
    const { door } = event;
    if (door === 'prompt' || (door === 'command' && author === 'muster')) session.prompts.appended({ author, text });
    if (door === 'delivery' && session.turn)
      session.emit({ type: 'taken', prompts: [session.prompts.joined(author, text)] });
    if (door === 'response' && session.turn && text) session.turn.lastText = text;
    if (door === 'response' && session.turn?.retries) {
      session.turn.retries = 0;
      session.reportLive();
    }
    return next(event);
  });

  on('session.append', { door: 'notice' }, ($, event, next) => {
    if (event.agentId || event.message.name !== 'api_error' || !session.turn) return next(event);
    session.turn.retries += 1;
    session.reportLive();
    return next(event);
  });

  on('turn.start', ($, event, next) => {
    if (!event.agentId) session.startTurn(event.turnId, event.text);
    return next(event);
  });

  on('classic.Interrupt', ($, event, next) => {
    if (session.turn) session.turn.interrupted = true;
    return next(event);
  });

  on('classic.StopFailure', ($, event, next) => {
    const error = event.last_assistant_message ?? event.error_details ?? event.error;
    if (session.turn && !event.agent_id) session.turn.failure = { error, errorKind: event.error };
    return next(event);
  });

  on('turn.complete', async ($, event, next) => {
    if (event.agentId) return next(event);
    // The turn's end is reported before anything is awaited, so that the next turn's start cannot overtake it.
    const { turn } = session;
    const release = session.channel.hold();
    session.endTurn(endOf(event, turn));
    if (!turn?.announced) ignoreLateBusy($);
    const noted =
      session.connected &&
      event.reason === 'error' &&
      $.session.append({ message: { type: 'user', content: [{ type: 'text', text: FAILED_TURN_NOTE }] } });
    await Promise.all([reportUsage($), noted]).finally(release);
    return next(event);
  });

  on('session.stop', ($, event, next) => {
    session.paused = true;
    session.dialogs.personActed();
    session.emit({ type: 'paused' });
    return next(event);
  });
}

function personTyped(): void {
  session.dialogs.personActed();
  session.paused = false;
  session.stateLag = null;
  session.ceilingUsd = Infinity;
  session.emit({ type: 'person_typed' });
  session.reportLive();
}

function authorOf(origin: SessionAppendInput['origin']): Author {
  if (origin.kind === 'composer' || origin.kind === 'bridge') return 'person';
  return 'name' in origin && origin.name === PLUGIN_NAME ? 'muster' : 'background';
}

function endOf(event: TurnCompleteInput, turn: Turn | null): TurnEnd {
  // Claude Code trims the answer, which would cost code its first indent.
  const answer = turn?.lastText.trim() === event.answer ? turn.lastText : event.answer;
  if (event.reason === 'refusal') {
    const error = `The model refused. ${event.refusal.explanation ?? ''}`.trim();
    return { outcome: 'failed', answer, error, errorKind: 'refusal' };
  }
  if (event.reason === 'error') {
    return { outcome: 'failed', answer, error: 'The model call failed.', errorKind: 'unknown', ...turn?.failure };
  }
  // A turn that is cut off at a permission request, by the person or by a signal, ends as if it had been answered.
  const cutOff = event.isAborted || turn?.interrupted || (answer === '' && !turn?.finished);
  return { outcome: cutOff ? 'interrupted' : 'answered', answer };
}
