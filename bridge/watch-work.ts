import type { On } from 'claude-code';
import { interrupt } from './commands.ts';
import { session } from './session.ts';
import { reportUsage } from './usage.ts';
import { textField } from './wire.ts';

/** Claude Code says these while a request is open, and for a moment before and after. */
const REQUEST_STATES = ['permission prompt', 'input needed'];
const REQUEST_GRACE_MS = 1000;
const DESCRIPTION_CHARACTERS = 200;

export function watchWork(on: On): void {
  on('session.state', ($, event, next) => {
    const { status, waitingFor = null } = event;
    const epoch = ++session.epoch;
    const mayBeRequest = waitingFor !== null && REQUEST_STATES.includes(waitingFor);
    session.busy = status === 'busy';
    if (!session.busy) session.stateLag = null;
    else if (session.turn) session.turn.announced = true;
    if (status === 'idle' && !session.turn) {
      session.closeAllRequests();
      session.dialogs.forgetElicitations();
    }
    session.showDialog(mayBeRequest ? null : waitingFor);
    if (mayBeRequest) {
      $.clock.after(REQUEST_GRACE_MS, () => {
        if (session.epoch === epoch && !session.hasOpenRequests) session.showDialog(waitingFor);
      });
    }
    return next(event);
  });

  on('classic.Elicitation', ($, event, next) => {
    const { mcp_server_name: server, message, url, requested_schema: schema } = event;
    session.dialogs.elicited({ server, message, url, schema });
    session.reportLive();
    return next(event);
  });

  on('classic.ElicitationResult', ($, event, next) => {
    session.dialogs.elicitationEnded(event.mcp_server_name);
    session.reportLive();
    return next(event);
  });

  on('tool.check', async ($, event, next) => {
    if (!event.tool_use_id || next.origin.plugin !== 'engine') return next(event);
    session.dialogs.modelActed();
    session.tools.checked(event.tool_use_id, event.tool, event.input, event.agentId !== undefined);
    session.reportLive();
    // A long turn spends money at every step, not only at its end.
    await reportUsage($);
    if (session.countedUsd >= session.ceilingUsd && !(await session.channel.flush())) interrupt($).catch(() => {});
    return next(event);
  });

  // This is the only sign that the person approved a request in the tab. Hooking the web tools would stop
  // them moving to the background, so their requests close with their result.
  on('tool.run', { tool: /^(?!WebFetch$|WebSearch$)/ }, ($, event, next) => {
    session.closeRequest(session.tools.running(event.tool_use_id ?? ''));
    session.reportLive();
    return next(event);
  });

  on('session.append', { door: 'tool-result' }, ($, event, next) => {
    for (const block of event.message.content) {
      session.closeRequest(session.tools.ended(textField(block, 'tool_use_id') ?? ''));
    }
    session.reportLive();
    return next(event);
  });

  on('classic.PostToolUse', ($, event, next) => {
    const { tool_input: input, tool_response: response } = event;
    const path = textField(input, 'file_path') ?? textField(input, 'notebook_path');
    if (path) session.emit({ type: 'file_used', path });
    const id = textField(response, 'backgroundTaskId');
    if (id) {
      const description = (textField(input, 'command') ?? '').slice(0, DESCRIPTION_CHARACTERS);
      session.backgroundTasks = [...session.backgroundTasks, { id, type: 'shell', description }];
      if (Reflect.get(response as object, 'backgroundedByTurnAbort')) session.strandedTasks.push(id);
    }
    return next(event);
  });

  on('state.set', { plugin: 'engine', key: 'mode' }, ($, event, next) => {
    session.emit({ type: 'switched', mode: event.value });
    return next(event);
  });

  on('classic.PostModelSwitch', ($, event, next) => {
    const byPerson = event.source === 'command' || event.source === 'picker';
    if (byPerson) session.emit({ type: 'switched', model: event.requested_model ?? event.to_model });
    return next(event);
  });

  on('classic.PostCompact', ($, event, next) => {
    session.compactions += 1;
    return next(event);
  });

  on('classic.Stop', ($, event, next) => {
    session.hasWakeUps = Boolean(event.session_crons?.length);
    if (session.turn) session.turn.finished = true;
    session.backgroundTasks = (event.background_tasks ?? []).map(({ id, type, description }) => ({
      id,
      type,
      description: description.slice(0, DESCRIPTION_CHARACTERS),
    }));
    return next(event);
  });
}
