import type { Outcome } from '../core/outcome.ts';
import type { MessageView } from '../operations/views.ts';

type Fields = Record<string, unknown>;
type CallTool = (operation: string, input: Fields) => Promise<Outcome>;

/** The fields of each operation's result that go on in the next page. A list of past messages is not followed. */
const CONTINUED: Record<string, string[]> = {
  get_session_status: ['sessions'],
  wait_for_agents: ['messages', 'agents'],
  review_work: ['diff', 'log'],
  get_report: ['completed'],
  list_tasks: ['tasks'],
  read_agent: ['response', 'request_json', 'screen'],
};

/** Results are cut to fit a model. A person wants all of it. */
export async function wholeResult(call: CallTool, operation: string, input: Fields): Promise<Outcome> {
  const outcome = await allPages(call, operation, input);
  if (!outcome.success) return outcome;
  if (operation === 'send_message_to_agent') return withWholeReply(call, outcome as Outcome & MessageView);
  if (operation !== 'wait_for_agents') return outcome;
  const { messages } = outcome as Outcome & { messages: MessageView[] };
  return Object.assign(outcome, { messages: await Promise.all(messages.map((each) => withWholeReply(call, each))) });
}

/** If the rest cannot be read, the reply stays marked as cut: a failure here would invite a second send. */
async function withWholeReply<Message extends MessageView>(call: CallTool, message: Message): Promise<Message> {
  const { agent_name, message_id, next_offset: offset } = message;
  if (offset === null) return message;
  const rest = await allPages(call, 'read_agent', { agent_name, message_id, offset });
  if (!rest.success) return message;
  const { response } = rest as Outcome & MessageView;
  return { ...message, response: `${message.response}${response}`, next_offset: null };
}

async function allPages(call: CallTool, operation: string, input: Fields): Promise<Outcome> {
  const first = await call(operation, input);
  const whole: Fields = { ...first };
  const fields = (CONTINUED[operation] ?? []).filter((field) => field in whole && whole[field] !== null);
  while (first.success && fields.length > 0 && typeof whole.next_offset === 'number') {
    const outcome = await call(operation, { ...input, offset: whole.next_offset });
    if (!outcome.success) return outcome;
    const page: Fields = { ...outcome };
    for (const field of fields) {
      const [soFar, more] = [whole[field], page[field]];
      whole[field] = Array.isArray(soFar) ? soFar.concat(more) : `${soFar as string}${more as string}`;
    }
    whole.next_offset = page.next_offset;
  }
  return { ...first, ...whole };
}
