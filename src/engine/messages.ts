import type { Agent } from '../core/agent/agent.ts';
import { prepareText } from '../core/agent/message-text.ts';
import type { Envelope } from '../core/agent/message.ts';
import { derivedId, type MessageId } from '../core/names.ts';
import type { Records } from './context.ts';
import { changeAgent } from './transitions.ts';

/** Puts a message in the agent's queue. Throws if the text or the agent cannot take it. */
export function enqueue(
  records: Records,
  agent: Agent,
  { header, text }: { header: string; text: string },
  envelope: Envelope,
): MessageId {
  const id = derivedId('msg', records.uuid());
  const prepared = prepareText(text, header, records.rules.isCommand);
  changeAgent(records, agent.id, { type: 'message_sent', id, text: prepared, envelope });
  return id;
}
