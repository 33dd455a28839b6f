import { warn, type Agent } from '../core/agent/agent.ts';
import { isStarting } from '../core/agent/status.ts';
import { newId } from '../core/names.ts';
import { awakeClock } from '../host/awake-clock.ts';
import type { Pane } from '../host/tmux.ts';
import { MODS_REMEDY } from '../programs/claude/mods-check.ts';
import { summaryOf } from '../programs/claude/requests.ts';
import { isFirstRun, SETUP_REMEDY, type StartupScreen } from '../programs/claude/screens.ts';
import { failRun } from './exits.ts';
import { answerDialog } from './responding.ts';
import { changeAgent, openRequest, settleRequests } from './roster.ts';
import type { Team } from './team.ts';

/** Most launches have said hello by now, and their screens are never read. */
const FIRST_LOOK_MS = 500;
/** How long a screen must stand still to count. A menu may be half drawn, and other text may be passing. */
const STEADY_MS = { menu: 200, other: 4000, prompt: 2000, blank: 120_000, setup: Infinity };
const SILENT_PROMPT_MS = 60_000;
const MODS_VERDICT_MS = 15_000;

/** Reads the screens of agents whose mod has not spoken yet. */
export class StartupWatch {
  readonly #seen = new Map<string, { look: string; since: number; at: number }>();
  readonly #verdicts = new Map<string, { askedAt: number; reason: Promise<string | null> }>();

  constructor(private readonly team: Team) {}

  /** Call it in the agent's turn. */
  async inspect(agent: Agent, pane: Pane): Promise<void> {
    const { team } = this;
    const { run } = agent;
    if (!run || Date.now() - run.startedAt < FIRST_LOOK_MS) return;
    const [open] = team.store.requests.open(agent.id);
    // The daemon that was given this answer may have died before it pressed a key.
    if (open?.answer) return answerDialog(team, open);

    // On a busy machine many agents sit at their prompt for seconds, and each look costs a process.
    const seen = this.#seen.get(run.id);
    if (seen?.look === 'prompt' && awakeClock.now() - seen.at < STEADY_MS.prompt) return;

    const screen: StartupScreen = pane.drawn
      ? await team.hosts.runner(agent).startupScreen(agent.id)
      : { kind: 'blank' };
    const stillStarting = () => isStarting(team.store.agents.get(agent.id)?.status ?? 'STOPPED');
    if (!stillStarting()) return;
    const text = 'text' in screen ? screen.text : '';
    if (open?.subject.kind === 'dialog') {
      if (open.subject.text === text) return;
      changeAgent(team, agent.id, (current) => settleRequests(team, current, 'elsewhere'));
    }
    const steadyMs = this.#steadyFor(run.id, screen.kind + text);
    if (steadyMs < ('options' in screen && screen.options.length > 0 ? STEADY_MS.menu : STEADY_MS[screen.kind])) return;

    if ('options' in screen) return this.#report(agent, screen);
    if (screen.kind === 'blank') {
      return failRun(team, agent, `Claude Code showed nothing for ${STEADY_MS.blank / 1000} s. Run \`muster doctor\`.`);
    }
    const silent = `Claude Code started, but Muster's mod did not load, so mods seem to be off. ${MODS_REMEDY}`;
    const reason = (await this.#whyModsAreOff(agent)) ?? (steadyMs > SILENT_PROMPT_MS ? silent : null);
    if (reason && stillStarting()) await failRun(team, agent, reason);
  }

  /** At the last look its setup_command was running, so Claude Code was not. */
  isSettingUp({ run }: Agent): boolean {
    return run !== null && this.#seen.get(run.id)?.look === 'setup';
  }

  /** Forgets every run but these. */
  keepOnly(runIds: string[]): void {
    for (const runId of this.#seen.keys()) if (!runIds.includes(runId)) this.#seen.delete(runId);
    if (runIds.length === 0) this.#verdicts.clear();
  }

  #steadyFor(runId: string, look: string): number {
    const seen = this.#seen.get(runId);
    const at = awakeClock.now();
    const since = seen?.look === look ? seen.since : at;
    this.#seen.set(runId, { look, since, at });
    return at - since;
  }

  #report(agent: Agent, { text, options }: { text: string; options: string[] }): void {
    const subject = { kind: 'dialog' as const, text, options };
    changeAgent(this.team, agent.id, (current) => {
      openRequest(this.team, current, { id: newId('req'), subject, summary: summaryOf(subject) });
      warn(current, 'setup', isFirstRun(text) ? SETUP_REMEDY : null);
    });
  }

  /** Shared, since on a busy machine many agents can sit at a silent prompt together. */
  #whyModsAreOff(agent: Agent): Promise<string | null> {
    const place = `${agent.host}:${agent.workingDirectory}`;
    let verdict = this.#verdicts.get(place);
    if (!verdict || Date.now() - verdict.askedAt > MODS_VERDICT_MS) {
      verdict = { askedAt: Date.now(), reason: this.team.hosts.runner(agent).whyModsAreOff(agent.workingDirectory) };
      this.#verdicts.set(place, verdict);
    }
    return verdict.reason;
  }
}
