import type { On } from 'claude-code';
import { obey } from './commands.ts';
import { isExiting, textOf } from './errors.ts';
import { relayRequests } from './relay-requests.ts';
import { session } from './session.ts';
import { socketTransport } from './socket.ts';
import { stayPut } from './stay-put.ts';
import { answerTeamTools, registerTeamTools } from './team-tools.ts';
import { watchTurns } from './watch-turns.ts';
import { watchWork } from './watch-work.ts';

export function register(on: On): void {
  on('session.start', async ($, event, next) => {
    const [socketPath, unsentPath, runId, pollMs, conversationId, { transcriptPath }, { cost }, mode] =
      await Promise.all([
        $.env.get('MUSTER_BRIDGE_SOCKET'),
        $.env.get('MUSTER_UNSENT_FILE'),
        $.env.get('MUSTER_RUN_ID'),
        $.env.get('MUSTER_POLL_MS'),
        $.session.id(),
        $.session.info(),
        $.session.usage(),
        $.state.get({ plugin: 'engine', key: 'mode' }),
      ]);
    // Without a socket a fetch would go to the network.
    if (!socketPath || !unsentPath || !runId || !event.isInteractive) return next(event);
    Object.assign(session, { connected: true, socketPath, conversationId, countedUsd: cost?.usd ?? 0 });
    Object.assign(session.channel.sender, { runId, pollMs: Number(pollMs) || undefined });
    session.channel.writeUnsent = async (body) => {
      await $.fs.write(`${unsentPath}.tmp`, body);
      await $.fs.rename(`${unsentPath}.tmp`, unsentPath);
    };
    session.hasTools = registerTeamTools($).catch((error: unknown) => {
      if (!isExiting(error)) session.emit({ type: 'no_tools', reason: textOf(error) });
    });
    session.emit({ type: 'hello', conversationId, transcriptPath });
    if (mode.value) session.emit({ type: 'started_in', mode: mode.value });
    // Started here, the channel outlives every later hook; a fetch that a hook starts dies with that hook.
    session.channel.run(socketTransport($), (command) => void obey($, command)).catch(() => {});
    await session.hasTools;
    return next(event);
  });

  on('classic.SessionStart', async ($, event, next) => {
    if (!session.connected || event.agent_id || event.session_id === session.conversationId) return next(event);
    session.conversationId = event.session_id;
    session.emit({ type: 'conversation', conversationId: event.session_id, transcriptPath: event.transcript_path });
    session.countedUsd = (await $.session.usage()).cost?.usd ?? 0;
    return next(event);
  });

  on('session.end', async ($, event, next) => {
    const byPerson = event.reason === 'prompt_input_exit' || event.reason === 'logout';
    if (byPerson || event.reason === 'other') session.reportExit(byPerson);
    // A frozen link fails no request in the time that an exit allows.
    await Promise.all([session.channel.flush(), session.channel.leaveUnsent()]);
    return next(event);
  });

  watchTurns(on);
  watchWork(on);
  stayPut(on);
  relayRequests(on);
  answerTeamTools(on);
}
