import { runOf, type Agent } from '../core/agent/agent.ts';
import type { Control } from '../core/agent/run.ts';
import { messagesAt } from '../core/agent/state.ts';
import { isDiskFull } from '../core/passing-errors.ts';
import { Deadline } from '../ports/deadline.ts';
import type { Poll, ProgramLink, Reporter, Submit, TeamToolCall, TeamToolResult } from '../ports/program-link.ts';
import type { Records } from './context.ts';
import { ownerOf, recordReports } from './reports.ts';
import { changeAgent } from './transitions.ts';

export type ToolUser = (agent: Agent, call: TeamToolCall) => Promise<TeamToolResult>;

/** A host's link speaks for that host's agents only, whatever run it names. */
export function programLink(records: Records, host: string | null, useTool: ToolUser): ProgramLink {
  const { store, backlog, changes, polls, clock } = records;
  const speaker = ({ runId, instance }: Reporter): Agent | undefined => {
    const agent = store.agents.withRun(runId);
    return agent?.host === host && instance >= (runOf(agent)?.reporter?.instance ?? 0) ? agent : undefined;
  };
  const deadlineOf = ({ signal, waitMs }: Poll) => new Deadline(clock, { signal, at: clock.now() + waitMs });

  return {
    report(from, translate) {
      const agent = speaker(from);
      if (!agent) return null;
      const { runId, instance } = from;
      const batch = { runId, instance, reports: translate(agent) };
      try {
        const reporter = runOf(recordReports(records, agent, batch))?.reporter;
        if (reporter?.instance !== instance) return null;
        backlog.reports.delete(runId);
        return reporter.seq;
      } catch (error) {
        if (!isDiskFull(error)) throw error;
        const isNews = !backlog.reports.has(runId);
        backlog.reports.set(runId, batch);
        if (isNews) changes.announce(agent.id);
        throw error;
      }
    },

    async commands(from, known, poll) {
      const id = speaker(from)?.id;
      if (!id) return null;
      const hangUp = polls.add(from, host);
      try {
        changeAgent(records, id, { type: 'poll_opened' });
        const probe = () => {
          const agent = speaker(from);
          if (!agent) return 'gone';
          const commands = runOf(agent)?.reporter?.instance === from.instance ? pending(records, agent, known) : [];
          return commands.length > 0 && commands;
        };
        const found = await changes.until([id], probe, deadlineOf(poll));
        return found === 'gone' ? null : (found ?? []);
      } finally {
        hangUp();
      }
    },

    async answered(from, requestId, poll) {
      const id = speaker(from)?.id;
      if (!id) return null;
      const probe = () => {
        if (!speaker(from)) return 'gone';
        // The report that opens the request travels separately, and may come later than this.
        const request = store.requests.get(requestId);
        return request?.agentId === id && (request.settled ?? request.answer) !== null && request;
      };
      const found = await changes.until([id], probe, deadlineOf(poll));
      return found === 'gone' ? null : found;
    },

    ownerOf(from, conversationId) {
      const agent = speaker(from);
      return agent ? { name: ownerOf(records, agent, conversationId)?.name ?? null } : null;
    },

    useTool(from, call) {
      const agent = speaker(from);
      return agent ? useTool(agent, call) : null;
    },
  };
}

/** Read from the records each time, so a new daemon offers just what the last one did. */
function pending(records: Records, agent: Agent, known: string[]): (Submit | Control)[] {
  const { store } = records;
  const submits = messagesAt(agent, 'handed').flatMap(({ id, commandId, prefix, when, source }): Submit | [] => {
    if (!commandId || known.includes(commandId)) return [];
    return {
      id: commandId,
      type: 'submit',
      text: prefix + (store.messages.body(id, 'text') ?? ''),
      steer: when === 'steer',
      framed: source === 'teammate',
      allowanceUsd: allowanceOf(records, agent),
    };
  });
  return [...submits, ...(runOf(agent)?.controls ?? []).filter(({ id }) => !known.includes(id))];
}

/** What is left of its own budget or of its session's, whichever is less. */
export function allowanceOf({ store }: Records, { sessionId, budgetUsd, costUsd }: Agent): number | undefined {
  const shared = store.sessions.find(sessionId)?.budgetUsd ?? null;
  const left = [
    budgetUsd === null ? [] : budgetUsd - costUsd,
    shared === null ? [] : shared - store.costs.total(sessionId),
  ].flat();
  return left.length > 0 ? Math.min(...left) : undefined;
}
