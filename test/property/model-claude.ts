import { Channel } from '../../bridge/channel.ts';
import { PromptLedger } from '../../bridge/prompts.ts';
import { QUIET } from '../../src/core/agent/run.ts';
import { newId } from '../support/records.ts';

/** A power of two, so that sums are exact. */
export const TURN_USD = 0.25;

export const replyTo = (text) => `Done: ${text}`;

/** Just enough of Claude Code to drive the real channel and ledger, one event at a time. */
export class ModelClaude {
  submitted: string[] = [];
  requestIds: string[] = [];
  #link;
  #runId;
  #mod;

  constructor(link, runId) {
    this.#link = link;
    this.#runId = runId;
    this.loadMod();
  }

  get isIdle() {
    return this.#mod.turns.length === 0;
  }

  loadMod() {
    const instance = (this.#mod?.channel.sender.instance ?? 0) + 1;
    const mod = { channel: new Channel({ runId: this.#runId, instance }), ledger: new PromptLedger(), turns: [] };
    this.#mod = mod;
    mod.channel.emit({ type: 'hello', conversationId: `of-${this.#runId}`, transcriptPath: '/transcript.jsonl' });
    void mod.channel.run(
      this.#link.transport(() => this.#mod === mod),
      ({ id, text }) => {
        this.submitted.push(text);
        mod.ledger.submitted(id, text);
        mod.turns.push(this.#turn(mod.ledger, text));
      },
    );
  }

  work() {
    const { channel, turns } = this.#mod;
    const next = turns[0]?.next();
    if (next?.done) turns.shift();
    else if (next) channel.emit(next.value);
  }

  emitMalformedEvent() {
    this.#mod.channel.emit({ type: 'usage', addedUsd: -1, contextPercent: null, limitResetsAt: null });
  }

  *#turn(ledger, text) {
    const requestId = newId('req');
    ledger.appended({ author: 'muster', text });
    yield { type: 'taken', prompts: ledger.turnStarted(text) };
    yield { type: 'live', state: { ...QUIET, busy: true } };
    this.requestIds.push(requestId);
    yield { type: 'request_opened', requestId, tool: 'Bash', input: { command: 'make' }, suggestions: [] };
    yield { type: 'request_closed', requestId, answered: true };
    yield { type: 'usage', addedUsd: TURN_USD, contextPercent: 1, limitResetsAt: null };
    yield { type: 'live', state: QUIET };
    yield { type: 'turn_ended', end: { outcome: 'answered', answer: replyTo(text) } };
  }
}
