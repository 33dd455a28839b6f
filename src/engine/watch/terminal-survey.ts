import { isInTransition } from '../../core/agent/state.ts';
import type { AgentId } from '../../core/names.ts';
import { Unreachable } from '../../core/passing-errors.ts';
import { shellLine } from '../../core/shell-words.ts';
import type { Deadline } from '../../ports/deadline.ts';
import type { Context } from '../context.ts';
import { changeAgent } from '../transitions.ts';

const REFRESH_MS = 2000;

/** Compares each host's terminals with the records, for what only the user can mend. */
export class TerminalSurvey {
  /** A host has an entry while it has warnings, or while its survey is under way. */
  readonly #findings = new Map<string | null, string[]>();

  constructor(private readonly context: Context) {}

  get warnings(): string[] {
    return [...this.#findings.values()].flat();
  }

  /** So that a status gives no warning whose cause has been mended. */
  async refresh(deadline: Deadline): Promise<void> {
    if (this.#findings.size === 0) return;
    await deadline.within(REFRESH_MS).race(Promise.all([...this.#findings.keys()].map((host) => this.survey(host))));
  }

  /** It also brings each agent's attach command up to date. It never rejects. */
  async survey(host: string | null): Promise<void> {
    if (host === null && !this.#findings.has(host)) this.#findings.set(host, []);
    const warnings = await this.#compare(host).catch((error: unknown) => {
      if (!(error instanceof Unreachable)) this.context.log('The terminals could not be surveyed', error);
      return [];
    });
    if (warnings.length > 0) this.#findings.set(host, warnings);
    else this.#findings.delete(host);
  }

  async #compare(host: string | null): Promise<string[]> {
    const { context } = this;
    const { agents } = context.store;
    const { place } = context.sites.at({ host });
    const isKnown = (id: string) => {
      const agent = agents.get(id as AgentId);
      return agent !== undefined && (agent.seen.phase !== 'absent' || isInTransition(agent));
    };
    const { terminals, warning } = await place.survey();
    for (const { id, terminal } of agents.all()) {
      const attachCommand = terminals.get(id)?.attachCommand;
      if (terminal && attachCommand) changeAgent(context, id, { type: 'attach_command_changed', attachCommand });
    }
    const suspects = [...terminals].filter(([id, { exit }]) => !exit && !isKnown(id));
    // One that was being stopped as the list was made has gone from a second list.
    const again = suspects.length > 0 ? await place.observe() : null;
    const strays = suspects
      .filter(([id]) => again?.get(id)?.exit === null && !isKnown(id))
      .map(
        ([, { pid, attachCommand }]) =>
          `An agent that Muster has no record of is running${place.where}, as process ${pid}. Its records were most likely deleted. ` +
          `Tell the user, who can see it, and end it with /exit, by running: ${shellLine(attachCommand)}`,
      );
    return warning ? [...strays, host ? `On host ${host}: ${warning}` : warning] : strays;
  }
}
