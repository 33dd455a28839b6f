import type { Elicitation, LiveState } from './wire.ts';

/** Claude Code asks some things, such as whether to go on spending, just after a turn. */
const AFTER_TURN_MS = 2000;

/** What holds Claude Code up other than a permission request, and whose doing that is. */
export class Dialogs {
  #open: string | null = null;
  #asks = false;
  #elicitations: Elicitation[] = [];
  #personActedLast = true;
  /** A command that the person types in mid-turn may open its dialog only when the turn ends. */
  #awaitsCommand = false;
  #turnEndedAt = 0;

  get isOpen(): boolean {
    return this.#open !== null;
  }

  get state(): Pick<LiveState, 'dialog' | 'dialogAsks' | 'elicitations'> {
    if (this.#open === null) return { dialog: null };
    return { dialog: this.#open, dialogAsks: this.#asks, elicitations: this.#elicitations };
  }

  /** Claude Code says `dialog open` for its own questions and for the person's `/config` alike. */
  show(waitingFor: string | null, isWorking: boolean): void {
    if (waitingFor === this.#open) return;
    const mayAsk = isWorking || Date.now() - this.#turnEndedAt < AFTER_TURN_MS;
    this.#asks = waitingFor !== 'dialog open' || (mayAsk && !this.#personActedLast && !this.#awaitsCommand);
    if (this.#open === 'dialog open') this.#awaitsCommand = false;
    this.#open = waitingFor;
  }

  personActed(): void {
    this.#personActedLast = true;
  }

  personRanCommand(): void {
    this.#awaitsCommand = true;
  }

  turnStarted(): void {
    this.#awaitsCommand = false;
    this.modelActed();
  }

  modelActed(): void {
    this.#personActedLast = false;
  }

  turnEnded(): void {
    this.#turnEndedAt = Date.now();
  }

  elicited(elicitation: Elicitation): void {
    this.#elicitations = [...this.#elicitations, elicitation];
  }

  /** A server's questions are shown in the order in which it asked them. */
  elicitationEnded(server: string): void {
    const oldest = this.#elicitations.find((elicitation) => elicitation.server === server);
    this.#elicitations = this.#elicitations.filter((elicitation) => elicitation !== oldest);
  }

  /** A question that its server withdrew, or that the user's own hook answered, may end without a word. */
  forgetElicitations(): void {
    this.#elicitations = [];
  }
}
