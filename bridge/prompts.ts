import type { TakenPrompt } from './wire.ts';

export type Author = 'muster' | 'person' | 'background';

interface Row {
  author: Author;
  text: string;
}

const MAX_REPORTED_CHARACTERS = 500_000;
const JOINED_PROMPTS_KEPT = 16;

const textsOf = (prompts: { text: string }[]): string[] => prompts.map(({ text }) => text);

/**
 * Works out which prompts a turn took. Claude Code names no turn when it accepts a prompt, merges prompts
 * that queued together and lets typed ones jump ahead, so the order of the conversation's rows decides.
 */
export class PromptLedger {
  #submitted: { commandId: string; text: string }[] = [];
  #rows: Row[] = [];
  #queuedByOthers: Row[] = [];
  #announced: Row | null = null;
  /** Our latest prompts that joined a turn. An abort at that moment puts them back in Claude Code's queue. */
  #joined: string[] = [];
  #calledOff: { commandIds: string[]; onOwnTurn: () => void } | null = null;

  get awaitsTurn(): boolean {
    return this.#submitted.length > 0;
  }

  get waitingIds(): string[] {
    return this.#submitted.map(({ commandId }) => commandId);
  }

  submitted(commandId: string, text: string): void {
    this.#submitted.push({ commandId, text });
  }

  /** Resolves if our prompts of before this moment start a turn that has nobody else's in it. */
  callOff(): Promise<void> {
    return new Promise((onOwnTurn) => (this.#calledOff = { commandIds: this.waitingIds, onOwnTurn }));
  }

  /** Forgets a prompt that Claude Code refused. False if a turn has taken it after all. */
  withdraw(commandId: string): boolean {
    const before = this.#submitted.length;
    this.#submitted = this.#submitted.filter((prompt) => prompt.commandId !== commandId);
    return this.#submitted.length < before;
  }

  appended(row: Row): void {
    this.#rows.push(row);
    this.#queuedByOthers = this.#queuedByOthers.filter(({ text }) => text !== row.text);
  }

  /** Someone else's prompt, made while a turn ran. It will join that turn or start its own. */
  queued(row: Row): void {
    this.#queuedByOthers.push(row);
  }

  /** Someone else's prompt, about to start a turn. */
  announced(row: Row): void {
    this.#announced = row;
  }

  isWaiting(commandId: string): boolean {
    return this.#submitted.some((prompt) => prompt.commandId === commandId);
  }

  turnStarted(text: string): TakenPrompt[] {
    const announced = this.#announced;
    this.#announced = null;
    if (text !== '' && !this.#rows.some((row) => row.text === text)) {
      // A prompt that looks like a command to Claude Code, or that a command expanded into, has no row of its own.
      if (this.#submitted.some((prompt) => prompt.text === text)) this.#rows.push({ author: 'muster', text });
      else if (announced && this.#rows.length === 0) this.#rows.push(announced);
    }
    const last = this.#rows.findLastIndex((row) => row.text === text);
    const rows = this.#rows.splice(0, last < 0 && text !== '' ? this.#rows.length : last + 1);
    // A command such as /compact leaves a row and starts no turn.
    const prompts = rows.filter((row, index) => index === rows.length - 1 || !row.text.startsWith('/'));
    const taken = (prompts.length > 0 ? prompts : [{ author: 'background' as const, text }])
      .filter((row) => !(this.#calledOff && this.#isPutBack(row)))
      .map((row) => this.#claim(row));
    this.#settleCallOff(taken);
    return taken;
  }

  /** Its message has been reported as interrupted already. */
  #isPutBack({ author, text }: Row): boolean {
    const isNew = this.#submitted.some((prompt) => prompt.text === text);
    return author === 'muster' && this.#joined.includes(text) && !isNew;
  }

  #settleCallOff(taken: TakenPrompt[]): void {
    if (!this.#calledOff) return;
    const { commandIds, onOwnTurn } = this.#calledOff;
    if (!taken.every((prompt) => 'commandId' in prompt && commandIds.includes(prompt.commandId))) return;
    this.#calledOff = null;
    onOwnTurn();
  }

  /** A prompt entered the running turn, wrapped in Claude Code's own words. */
  joined(author: Author, wrapped: string): TakenPrompt {
    const isOurs = author === 'muster';
    const known = isOurs ? [...textsOf(this.#submitted), ...this.#joined] : textsOf(this.#queuedByOthers);
    const found = known.find((candidate) => wrapped.includes(candidate));
    const text = found ?? wrapped;
    this.#queuedByOthers = this.#queuedByOthers.filter((row) => row.text !== text);
    const taken = this.#claim({ author, text });
    if (isOurs && found !== undefined) this.#joined = [...this.#joined, found].slice(-JOINED_PROMPTS_KEPT);
    return taken;
  }

  #claim({ author, text }: Row): TakenPrompt {
    // Another mod may have rewritten our text, and then the oldest is meant.
    const own =
      author === 'muster' &&
      !this.#isPutBack({ author, text }) &&
      (this.#submitted.find((prompt) => prompt.text === text) ?? this.#submitted[0]);
    if (!own) {
      return { source: author === 'person' ? 'person' : 'background', text: text.slice(0, MAX_REPORTED_CHARACTERS) };
    }
    this.withdraw(own.commandId);
    return { commandId: own.commandId };
  }
}
