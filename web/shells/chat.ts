// In a chat the page has no network. Each call goes through the client to `muster mcp`, as its tool view_call.
import type { App } from '@modelcontextprotocol/ext-apps';
import type { Outcome } from '../../src/core/outcome.ts';
import type { StateUpdate } from '../../src/operations/page/state.ts';
import { newCallId } from '../lib/api.ts';
import { notify } from '../lib/notices.ts';
import { pause, type Shell, type Stop } from '../lib/shell.ts';

const PAUSE_MS = { team: 100, screen: 300, failure: 1000, hidden: 3000 };
/** Longer than `muster mcp` takes by default. A call that is lost is sent again. */
const CALL_MS = 60_000;

function repeat(step: () => Promise<unknown>, pauseMs: number, onFailure = () => {}): Stop {
  let isWanted = true;
  void (async () => {
    while (isWanted) {
      const isDone = await step().then(
        () => true,
        () => false,
      );
      if (!isDone && isWanted) onFailure();
      await pause(document.hidden ? PAUSE_MS.hidden : isDone ? pauseMs : PAUSE_MS.failure);
    }
  })();
  return () => void (isWanted = false);
}

export function chatShell(app: App, go: Shell['go']): Shell {
  const send = async (operation: string, input: object, callId: string, timeout = CALL_MS): Promise<Outcome> => {
    let json = '';
    for (let offset: number | null = 0; offset !== null;) {
      const given = { call_id: callId, operation, input, offset };
      const { content } = await app.callServerTool({ name: 'view_call', arguments: given }, { timeout });
      const [first] = content;
      const page = JSON.parse(first?.type === 'text' ? first.text : '') as Outcome & {
        part: string;
        next_offset: number | null;
      };
      if (!page.success) return page;
      json += page.part;
      offset = page.next_offset;
    }
    return JSON.parse(json) as Outcome;
  };
  const read = async <Result>(operation: string, input: object): Promise<Result> => {
    const outcome = await send(operation, input, newCallId(), 12_000);
    if (!outcome.success) throw new Error(outcome.error);
    return outcome as Result;
  };
  return {
    isChat: true,
    send,
    go,
    followTeam(onUpdate, onLoss) {
      let last: StateUpdate | undefined;
      const step = async () => {
        const known = last?.sessions.flatMap(({ agents }) => agents.flatMap((agent) => agent.request_ids));
        onUpdate((last = await read<StateUpdate>('read_team', { revision: last?.revision, known_requests: known })));
      };
      return repeat(step, PAUSE_MS.team, () => {
        last = undefined;
        onLoss('reconnecting');
      });
    },
    followScreen(name, onScreen) {
      let last: string | null | undefined;
      return repeat(async () => {
        const { screen } = await read<{ screen: string | null }>('read_screen', { agent_name: name });
        if (screen !== last) onScreen((last = screen));
      }, PAUSE_MS.screen);
    },
    onUpgrade: () => notify('Muster has been upgraded. Quit and reopen this app to get its new view.'),
  };
}
