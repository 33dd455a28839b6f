import { POLL_MS, type Elicitation, type NumberedEvent, type TeamTool } from '../../../../bridge/wire.ts';
import type { Agent } from '../../../core/agent/agent.ts';
import type { NumberedReport } from '../../../core/agent/report.ts';
import { isDiskFull } from '../../../core/passing-errors.ts';
import type { Host } from '../../../host/host.ts';
import type { Log } from '../../../ports/log.ts';
import type { ProgramLink, Reporter } from '../../../ports/program-link.ts';
import { reportsFrom } from '../reports.ts';
import { decisionOf } from '../requests.ts';
import { elicitationOf } from './activity.ts';
import { answer, askCost, initialize, inputFor, refusal, teamServer } from './input.ts';
import type { Line, Question } from './lines.ts';
import type { Reading } from './reading.ts';
import { followLog } from './run-files.ts';
import { isForTeamTool, KNOWN_COMMANDS, type RunReader } from './run-reader.ts';

const RETRY_MS = 250;

/** Every daemon numbers a run's events alike, so they are all one reporter. */
export const reporterOf = (runId: string): Reporter => ({ runId, instance: 1 });

/** A process that is killed may not have written of its last message, so none is taken for unseen. */
export const reportsOf = (events: NumberedEvent[], agent: Agent): NumberedReport[] =>
  reportsFrom(events, agent).map((report) =>
    report.type === 'exiting'
      ? { ...report, heldCommandIds: agent.inbox.flatMap(({ commandId }) => commandId ?? []) }
      : report,
  );

export interface Surroundings {
  host: Host;
  link: ProgramLink;
  tools: TeamTool[];
  log: Log;
}

/** Stands where the mod stands for an agent in a terminal: it reports one run's log, and passes it its commands. */
export class Follower {
  readonly ended: Promise<void>;
  readonly #reader: RunReader;
  readonly #from: Reporter;
  readonly #stream: ReturnType<typeof followLog>;
  readonly #over = new AbortController();
  /** The questions that are being answered. Each signal says that its question is settled. */
  readonly #answering = new Map<string, AbortController>();
  /** A link that is lost may have lost these too, so the next follower goes by the log alone. */
  #sent: string[] = [];
  #retry: NodeJS.Timeout | undefined;
  #isCurrent = false;
  #isPolling = false;

  constructor(
    private readonly around: Surroundings,
    readonly reading: Reading,
    { agentId, folder }: { agentId: string; folder: string },
  ) {
    this.#reader = reading.reader;
    this.#from = reporterOf(reading.runId);
    this.#stream = followLog(around.host, { agentId, folder, after: this.#reader.lines }, (lines, isCurrent) =>
      this.#read(lines, isCurrent),
    );
    this.ended = this.#stream.ended.finally(() => this.close());
  }

  get isClosed(): boolean {
    return this.#over.signal.aborted;
  }

  get isCurrent(): boolean {
    return this.#isCurrent && !this.isClosed;
  }

  close(): void {
    this.#over.abort();
    for (const settled of this.#answering.values()) settled.abort();
    clearTimeout(this.#retry);
    this.#stream.close();
  }

  /** Gives a check of whether Claude Code has taken the answer, or null if it is not asking this. */
  answerElicitation(asked: Elicitation, result: object): (() => boolean) | null {
    const { questions } = this.#reader.activity;
    const [id] = [...questions].find(([, each]) => JSON.stringify(elicitationOf(each)) === JSON.stringify(asked)) ?? [];
    if (id === undefined) return null;
    this.#stream.send(answer(id, result));
    return () => !questions.has(id);
  }

  #read(lines: (Line | null)[], isCurrent: boolean): void {
    const reader = this.#reader;
    if (this.isClosed) return;
    this.reading.add(lines);
    const hasCaughtUp = isCurrent && !this.#isCurrent;
    this.#isCurrent = isCurrent;
    if (hasCaughtUp && !reader.hasStarted) this.#stream.send(initialize(this.around.tools));
    // The first answer is what a resumed conversation had cost before. The later ones keep a long turn to its budget.
    if (hasCaughtUp || (isCurrent && reader.isWorking && lines.some(usesTool))) this.#stream.send(askCost());
    this.#record();
  }

  /** Nothing is sent before all that has happened is on record. */
  #record(): void {
    clearTimeout(this.#retry);
    if (this.isClosed) return;
    try {
      const events = this.reading.unrecorded;
      if (events.length > 0 && this.around.link.report(this.#from, (agent) => reportsOf(events, agent)) === null)
        return this.close();
      this.reading.unrecorded = [];
    } catch (error) {
      if (!isDiskFull(error) && !this.#retry) this.around.log("A headless agent's news was not recorded", error);
      this.#retry = setTimeout(() => this.#record(), RETRY_MS);
      return;
    }
    this.#retry = undefined;
    if (this.#reader.hasEnded) return this.close();
    if (!this.#isCurrent) return;
    this.#attendToQuestions();
    if (this.#reader.hasStarted && !this.#isPolling) this.#inBackground(this.#poll());
  }

  async #poll(): Promise<void> {
    const reader = this.#reader;
    this.#isPolling = true;
    while (!this.isClosed) {
      const poll = { signal: this.#over.signal, waitMs: POLL_MS };
      const commands = await this.around.link.commands(this.#from, [...reader.known, ...this.#sent], poll);
      if (!commands) return this.close();
      for (const command of commands) {
        if ([...reader.known, ...this.#sent].includes(command.id)) continue;
        this.#sent = [...this.#sent, command.id].slice(-KNOWN_COMMANDS);
        this.#stream.send(inputFor(command, { afterFailure: reader.hasLastTurnFailed }));
      }
    }
  }

  #attendToQuestions(): void {
    const { questions } = this.#reader.activity;
    for (const [id, settled] of this.#answering) {
      if (questions.has(id)) continue;
      settled.abort();
      this.#answering.delete(id);
    }
    for (const [id, question] of questions) {
      if (this.#answering.has(id)) continue;
      const settled = new AbortController();
      this.#answering.set(id, settled);
      this.#inBackground(
        this.#replyTo(id, question, settled.signal).then((reply) => reply && this.#stream.send(reply)),
      );
    }
  }

  async #replyTo(id: string, question: Question, signal: AbortSignal): Promise<object | null> {
    switch (question.subtype) {
      case 'can_use_tool':
        return isForTeamTool(question) ? answer(id, { behavior: 'allow' }) : this.#awaitDecision(id, signal);
      case 'mcp_message': {
        const result = await this.#serveTeam(id, question.message);
        return result && answer(id, { mcp_response: { jsonrpc: '2.0', id: question.message.id ?? 0, result } });
      }
      // The engine opens a request for it, as for a dialog.
      case 'elicitation':
        return null;
      case 'unknown':
        return refusal(id, 'Muster does not know this request.');
    }
  }

  async #awaitDecision(id: string, signal: AbortSignal): Promise<object | null> {
    const requestId = this.#reader.requestIdOf(id);
    while (!signal.aborted) {
      const found = await this.around.link.answered(this.#from, requestId, { signal, waitMs: POLL_MS });
      if (found === undefined) continue;
      const decision = found?.answer && !found.settled && decisionOf(found.subject, found.answer);
      return decision ? answer(id, decision) : null;
    }
    return null;
  }

  async #serveTeam(callId: string, { method, params }: Extract<Question, { subtype: 'mcp_message' }>['message']) {
    const { link, tools } = this.around;
    if (method === 'initialize') return teamServer(tools).initializeResult;
    if (method === 'tools/list') return teamServer(tools).toolsListResult;
    if (method !== 'tools/call') return {};
    const used = await link.useTool(this.#from, { callId, name: params?.name ?? '', input: params?.arguments ?? {} });
    return used && { content: [{ type: 'text', text: used.text }], isError: used.isError };
  }

  /** After a failure the engine finds the run silent, and a new follower takes it up from its log. */
  #inBackground(work: Promise<unknown>): void {
    work.catch((error: unknown) => {
      if (!isDiskFull(error)) this.around.log('A headless agent could not be served', error);
      this.close();
    });
  }
}

const usesTool = (line: Line | null): boolean =>
  line?.type === 'assistant' && line.message.content.some(({ type }) => type === 'tool_use');
