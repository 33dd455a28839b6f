import { URGENCY, type Message } from '../core/agent/message.ts';
import type { AgentId, MessageId } from '../core/names.ts';
import type { Database } from './database.ts';

type Part = 'text' | 'response';

export class Messages {
  constructor(private readonly db: Database) {}

  get(id: string): Message | undefined {
    return this.db.record('SELECT data FROM messages WHERE id = ?', id);
  }

  withKey(agentId: AgentId, key: string): Message | undefined {
    const sql = 'SELECT data FROM messages WHERE agent_id = ? AND idempotency_key = ?';
    return this.db.record(sql, agentId, JSON.stringify(key));
  }

  /** Those that have not ended, in the order of delivery. */
  open(agentId: AgentId): Message[] {
    return this.db.records(
      `SELECT data FROM messages INDEXED BY messages_by_stage
       WHERE agent_id = ? AND stage IN ('waiting', 'handed', 'delivered') ORDER BY urgent DESC, seq`,
      agentId,
    );
  }

  /** Newest first. */
  latest(agentId: AgentId, offset: number, limit: number): Message[] {
    const sql = 'SELECT data FROM messages WHERE agent_id = ? ORDER BY seq DESC LIMIT ? OFFSET ?';
    return this.db.records(sql, agentId, limit, offset);
  }

  /** Newest first, from the one before that message, or else from the last. */
  before(agentId: AgentId, messageId: string | undefined, limit: number): Message[] {
    if (messageId === undefined) return this.latest(agentId, 0, limit);
    const sql = `SELECT data FROM messages WHERE agent_id = ? AND seq < (SELECT seq FROM messages WHERE id = ?) ORDER BY seq DESC LIMIT ?`;
    return this.db.records(sql, agentId, messageId, limit);
  }

  /** The first that ended after this tick, oldest first. */
  endedAfter(agentId: AgentId, tick: number, limit: number): Message[] {
    const sql = 'SELECT data FROM messages WHERE agent_id = ? AND ended_tick > ? ORDER BY ended_tick LIMIT ?';
    return this.db.records(sql, agentId, tick, limit);
  }

  lastEnded(agentId: AgentId, tick: number): Message | undefined {
    const sql = 'SELECT data FROM messages WHERE agent_id = ? AND ended_tick > ? ORDER BY ended_tick DESC LIMIT 1';
    return this.db.record(sql, agentId, tick);
  }

  /** The last that the program took and that ended after this tick, newest first. */
  lastExchanges(agentId: AgentId, tick: number, limit: number): Message[] {
    return this.db.records(
      `SELECT data FROM messages WHERE agent_id = ? AND ended_tick > ? AND data ->> 'deliveredAt' IS NOT NULL
       ORDER BY ended_tick DESC LIMIT ?`,
      agentId,
      tick,
      limit,
    );
  }

  add(message: Message, text: string): void {
    this.db.run(
      'INSERT INTO messages (id, agent_id, stage, urgent, bytes, idempotency_key, data) VALUES (?, ?, ?, ?, ?, ?, ?)',
      message.id,
      message.agentId,
      message.stage,
      URGENCY[message.when],
      message.bytes,
      message.idempotency && JSON.stringify(message.idempotency.key),
      JSON.stringify(message),
    );
    this.setBody(message.id, 'text', text);
  }

  save(message: Message): void {
    const sql = 'UPDATE messages SET stage = ?, ended_tick = ?, data = ? WHERE id = ?';
    this.db.run(sql, message.stage, message.endedTick, JSON.stringify(message), message.id);
  }

  body(id: MessageId, part: Part): string | null {
    return (
      this.db.record<string>('SELECT data FROM message_bodies WHERE message_id = ? AND part = ?', id, part) ?? null
    );
  }

  setBody(id: MessageId, part: Part, text: string): void {
    this.db.run('INSERT OR REPLACE INTO message_bodies VALUES (?, ?, ?)', id, part, JSON.stringify(text));
  }
}
