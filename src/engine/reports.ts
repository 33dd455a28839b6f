import { runOf, type Agent } from '../core/agent/agent.ts';
import type { Observations } from '../core/agent/events.ts';
import { watchedRun } from '../core/agent/observations.ts';
import type { NumberedReport } from '../core/agent/report.ts';
import { messageOf } from '../core/errors.ts';
import type { AgentId } from '../core/names.ts';
import { Unreachable } from '../core/passing-errors.ts';
import type { Context, Records } from './context.ts';
import { agentWithId } from './lookups.ts';
import { changeAgent, unlessDiskFull } from './transitions.ts';

export const ownerOf = ({ store }: Records, asker: Agent, conversationId: string): Agent | undefined =>
  store.agents.inConversation(conversationId).find(({ id, host }) => id !== asker.id && host === asker.host);

/** Adds what only other agents' records can tell, and records the reports. */
export function recordReports(records: Records, agent: Agent, batch: Observations['reported']): Agent {
  const checked = (report: NumberedReport): NumberedReport => {
    if ('conversationId' in report) return { ...report, owner: ownerOf(records, agent, report.conversationId)?.name };
    // The program chooses a request's id, and must not replace one that is on record.
    const isTaken = report.type === 'request_opened' && records.store.requests.get(report.requestId);
    return isTaken ? { type: 'progress', seq: report.seq, at: report.at } : report;
  };
  return changeAgent(records, agent.id, { type: 'reported', ...batch, reports: batch.reports.map(checked) });
}

export function connectRun(context: Context, id: AgentId): void {
  const { store, sites } = context;
  const agent = store.agents.get(id);
  const run = agent && watchedRun(agent);
  if (!run || run.exiting || !sites.isUp(agent)) return;
  const warn = (error: unknown) => {
    const current = store.agents.get(id);
    if (!current || watchedRun(current)?.id !== run.id || !sites.isUp(current)) return;
    const warning = `Muster cannot hear from it, and keeps trying. ${messageOf(error)}`;
    unlessDiskFull(() => changeAgent(context, id, { type: 'warned', topic: 'link', warning }));
  };
  sites.programOf(agent).connect(id, run.id).catch(warn);
}

/** Records the reports that a program could not send, or that there was no room for. */
export async function recordUnsent(context: Context, id: AgentId): Promise<void> {
  const agent = agentWithId(context, id);
  const run = runOf(agent);
  if (!run) return;
  const kept = context.backlog.reports.get(run.id);
  if (kept) recordReports(context, agent, kept);
  const left = await context.sites
    .programOf(agent)
    .unsentReports(agent)
    .catch((error: unknown) => {
      if (error instanceof Unreachable) throw error;
      // A damaged file must not keep the agent from being restarted or stopped.
      return context.log(`${agent.name}'s unsent events could not be read`, error);
    });
  if (left) recordReports(context, agentWithId(context, id), left);
}
