import type { EngineInterface, On, PermissionRequestDecision } from 'claude-code';
import { session } from './session.ts';
import { socketTransport } from './socket.ts';
import { exchange } from './transport.ts';

/** The user's own hooks get this long to decide before anyone else is asked. */
const OWN_HOOKS_MS = 1000;

export function relayRequests(on: On): void {
  on('classic.PermissionRequest', async ($, event, next) => {
    if (!session.connected) return next(event);
    const beneath = next(event);
    const early = await Promise.race([
      beneath,
      new Promise<null>((done) => $.clock.after(OWN_HOOKS_MS, () => done(null))),
    ]);
    if (early?.decision || next.signal.aborted) return beneath;

    const requestId = session.openRequest(event.tool_name, event.tool_input, event.permission_suggestions ?? []);
    next.signal.addEventListener('abort', () => session.closeRequest(requestId));
    const ours = awaitDecision($, requestId);
    const decidedBeneath = beneath.then(({ decision }) => (decision ? null : ours));
    const decision = await Promise.race([ours, decidedBeneath]);
    session.closeRequest(requestId, decision !== null);
    return decision ? { decision } : beneath;
  });
}

async function awaitDecision($: EngineInterface, requestId: string): Promise<PermissionRequestDecision | null> {
  const transport = socketTransport($);
  while (session.isOpen(requestId)) {
    const asked = await exchange(transport, session.channel.sender, 'decision', { requestId });
    if (!session.isOpen(requestId) || asked.result === 'gone') break;
    if (asked.result === 'replied' && asked.reply.decision) return asked.reply.decision as PermissionRequestDecision;
    if (asked.result === 'replied' && !asked.reply.closed) continue;
    // Sleeping on Claude Code's clock would use up the hook's time; waiting for a process does not.
    await $.process.run(['sleep', '0.25']).catch(() => {});
  }
  return null;
}
