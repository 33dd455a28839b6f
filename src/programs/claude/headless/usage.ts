import type { BridgeEvent } from '../../../../bridge/wire.ts';
import type { Line } from './lines.ts';

/** What a run has cost, how full its context is, and when its usage limit lifts. */
export class Usage {
  /** Null until Claude Code has said what the conversation had cost before this run. */
  #countedUsd: number | null = null;
  #context: { model: string; tokens: number } | null = null;
  #windows: Line<'result'>['modelUsage'] = {};
  #limitResetsAt: string | null = null;

  modelAnswered({ message: { model = '', usage } }: Line<'assistant'>): void {
    const counts = [usage?.input_tokens, usage?.cache_read_input_tokens, usage?.cache_creation_input_tokens];
    this.#context = { model, tokens: counts.reduce((sum: number, count) => sum + (count ?? 0), 0) };
    this.#limitResetsAt = null;
  }

  compacted(): void {
    this.#context = null;
  }

  limitChanged({ rate_limit_info: { status, resetsAt } }: Line<'rate_limit_event'>): void {
    this.#limitResetsAt = status === 'rejected' && resetsAt ? new Date(resetsAt * 1000).toISOString() : null;
  }

  /** In the middle of a turn the cost can only be had as the text that /cost shows. */
  costShown(text: string): BridgeEvent[] {
    const usd = Number(/\$(\d+(\.\d+)?)/.exec(text)?.[1] ?? 0);
    this.#countedUsd ??= usd;
    return usd > this.#countedUsd ? [this.#reached(usd)] : [];
  }

  turnEnded({ total_cost_usd: usd, modelUsage }: Line<'result'>): BridgeEvent[] {
    this.#windows = modelUsage;
    return this.#countedUsd === null ? [] : [this.#reached(usd)];
  }

  #reached(usd: number): BridgeEvent {
    const addedUsd = Math.max(0, usd - (this.#countedUsd ?? usd));
    this.#countedUsd = (this.#countedUsd ?? 0) + addedUsd;
    const context = this.#context;
    // A model's name there may have a suffix, such as [1m].
    const window = context && Object.entries(this.#windows).find(([name]) => name.startsWith(context.model))?.[1];
    const contextPercent = window ? Math.round((context.tokens / window.contextWindow) * 100) : null;
    return { type: 'usage', addedUsd, contextPercent, limitResetsAt: this.#limitResetsAt };
  }
}
