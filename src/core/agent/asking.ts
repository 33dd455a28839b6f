// A request's way from its opening to its settlement.
import type { Draft } from './draft.ts';
import type { Request, ScreenRequest } from './request.ts';

export function openRequest(draft: Draft, id: string, content: ScreenRequest): void {
  const { agent } = draft;
  const request = { id, ...content, agentId: agent.id, openedAt: draft.now, answer: null, settled: null };
  agent.requests = [...agent.requests, request];
  agent.tick = draft.nextTick();
  draft.write({ type: 'request', request });
}

/** A request that is no longer open stays as it is. */
export function changeRequest(draft: Draft, id: string, change: Partial<Pick<Request, 'answer' | 'settled'>>): void {
  const { agent } = draft;
  const open = agent.requests.find((request) => request.id === id);
  if (!open) return;
  const request = { ...open, ...change };
  agent.requests = agent.requests.flatMap((each) => (each !== open ? each : request.settled ? [] : request));
  draft.write({ type: 'request', request });
}

export function settleRequests(
  draft: Draft,
  settled: NonNullable<Request['settled']>,
  which: (request: Request) => boolean = () => true,
): void {
  for (const { id } of draft.agent.requests.filter(which)) changeRequest(draft, id, { settled });
}
