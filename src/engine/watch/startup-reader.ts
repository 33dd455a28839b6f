import type { Agent } from '../../core/agent/agent.ts';
import type { Run } from '../../core/agent/run.ts';
import type { Sighting } from '../../ports/place.ts';
import type { StartupView } from '../../ports/program.ts';
import type { Context } from '../context.ts';
import { tellAgent } from '../transitions.ts';

/** Most launches have reported by now, and their screens are never read. */
const FIRST_LOOK_MS = 500;
/** How long a screen must stand still to count. A menu may be half drawn, and other text may be passing. */
const STEADY_MS = { menu: 200, dialog: 4000, prompt: 2000, blank: 120_000, setup: Infinity };
const SILENT_PROMPT_MS = 60_000;
const VERDICT_MS = 15_000;

/** By host and folder. They are shared, since on a busy machine many agents can sit at a silent prompt together. */
export type Verdicts = Map<string, { askedAt: number; reason: Promise<string | null> }>;

/** Reads the screen of one run that has not reported yet. */
export class StartupReader {
  #last: { look: string; since: number; at: number } | null = null;

  constructor(
    private readonly context: Context,
    private readonly verdicts: Verdicts,
  ) {}

  get isSettingUp(): boolean {
    return this.#last?.look === 'setup';
  }

  async look(agent: Agent, { id: runId, startedAt }: Run, { drawn }: Sighting): Promise<void> {
    const { context } = this;
    const { clock } = context;
    if (clock.now() - startedAt < FIRST_LOOK_MS) return;
    // On a busy machine many agents sit at their prompt for seconds, and each look costs a process.
    if (this.#last?.look === 'prompt' && clock.awake() - this.#last.at < STEADY_MS.prompt) return;

    const program = context.sites.programOf(agent);
    const view: StartupView = drawn ? await program.readStartup(agent.id) : { kind: 'blank' };
    const text = view.kind === 'dialog' ? view.text : '';
    const [open] = context.store.agents.get(agent.id)?.requests ?? [];
    if (open?.subject.kind === 'dialog') {
      if (open.subject.text === text || open.answer) return;
      tellAgent(context, agent.id, { type: 'startup_dialog_gone', runId });
    }
    const steadyMs = this.#steadyFor(view.kind + text);
    if (steadyMs < (view.kind === 'dialog' && view.hasOptions ? STEADY_MS.menu : STEADY_MS[view.kind])) return;

    if (view.kind === 'dialog') {
      const { request, warning } = view;
      return tellAgent(context, agent.id, { type: 'startup_dialog_seen', runId, request, warning });
    }
    const error =
      view.kind === 'blank'
        ? `${context.rules.words.name} showed nothing for ${STEADY_MS.blank / 1000} s. Run \`muster doctor\`.`
        : ((await this.#whySilent(agent)) ?? (steadyMs > SILENT_PROMPT_MS ? program.silenceAdvice : null));
    if (error) tellAgent(context, agent.id, { type: 'start_failed', runId, error });
  }

  #steadyFor(look: string): number {
    const at = this.context.clock.awake();
    const since = this.#last?.look === look ? this.#last.since : at;
    this.#last = { look, since, at };
    return at - since;
  }

  async #whySilent(agent: Agent): Promise<string | null> {
    const { verdicts, context } = this;
    const now = context.clock.now();
    for (const [key, { askedAt }] of verdicts) if (now - askedAt > VERDICT_MS) verdicts.delete(key);
    const key = `${agent.host}:${agent.workingDirectory}`;
    const verdict = verdicts.get(key) ?? {
      askedAt: now,
      reason: context.sites.programOf(agent).whySilent(agent.workingDirectory),
    };
    verdicts.set(key, verdict);
    // An answer that fails this start holds for no later one, since the user may mend the cause at once.
    const reason = await verdict.reason;
    if (reason) verdicts.delete(key);
    return reason;
  }
}
