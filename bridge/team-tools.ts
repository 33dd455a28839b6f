import type { EngineInterface, On } from 'claude-code';
import { session } from './session.ts';
import { socketTransport } from './socket.ts';
import { exchange, retryDelayMs } from './transport.ts';
import { PLUGIN_NAME, type TeamTool } from './wire.ts';

/** The daemon puts this in front of the mod's code, so that each tool is declared once. */
declare const TEAM_TOOLS: TeamTool[];

const PREFIX = `mcp__${PLUGIN_NAME}__`;

let markConnected = () => {};
const connected = new Promise<void>((resolve) => (markConnected = resolve));

/** `register` looks for its tool only every 50 ms, so we look as soon as Claude Code's server for them is up. */
export async function registerTeamTools($: EngineInterface): Promise<void> {
  const registered = Promise.all(TEAM_TOOLS.map((tool) => $.tool.register({ ...tool, isDeferred: false })));
  await Promise.race([registered, connected]);
  const listed = await $.tool.list().catch(() => []);
  if (listed.filter(({ name }) => name.startsWith(PREFIX)).length < TEAM_TOOLS.length) await registered;
}

export function answerTeamTools(on: On): void {
  on('state.set', { plugin: 'engine', key: 'servers' }, ($, event, next) => {
    if (event.value?.some(({ name, state }) => name === PLUGIN_NAME && state === 'connected')) markConnected();
    return next(event);
  });

  on('tool.call', { tool: /^mcp__muster-team__/ }, async ($, event, next) => {
    const { tool, tool_use_id: callId, agentId: _, ...input } = event;
    // The daemon has to know of this turn before it hears what the turn does.
    await session.channel.flush();
    for (let failures = 1; !next.signal.aborted; failures++) {
      const used = await exchange(socketTransport($), session.channel.sender, 'tool', {
        callId,
        name: tool.slice(PREFIX.length),
        input,
      });
      if (used.result === 'replied')
        return used.reply.isError ? { deny: used.reply.text } : { result: used.reply.text };
      if (used.result !== 'unreachable') break;
      await $.process.run(['sleep', String(retryDelayMs(failures) / 1000)]).catch(() => {});
    }
    return { deny: 'Muster did not take this call.' };
  });
}
