import { validationError } from './errors.ts';
import { startOf } from './text.ts';

declare const brand: unique symbol;
export type Id<Prefix extends string> = string & { readonly [brand]: Prefix };

export type SessionId = Id<'session'>;
export type AgentId = Id<'agent'>;
export type MessageId = Id<'msg'>;
export type AgentName = Id<'Agent'>;

/** Twelve hexadecimal digits of a UUID. With `index`, one UUID gives several ids. */
export function derivedId<Prefix extends string>(prefix: Prefix, uuid: string, index = 0): Id<Prefix> {
  const number = (Number.parseInt(uuid.replaceAll('-', '').slice(0, 12), 16) + index) % 2 ** 48;
  return `${prefix}_${number.toString(16).padStart(12, '0')}` as Id<Prefix>;
}

/** Shows a caller's value in an error, however long or odd it is. */
export const quoted = (text: string): string => JSON.stringify(startOf(text, 120));

export const agentNameOf = (number: number): AgentName => `Agent_${number}` as AgentName;

export const agentNumberOf = (name: AgentName): number => Number(name.slice('Agent_'.length));

export function parseAgentName(text: string): AgentName {
  const digits = /^agent_(\d{1,9})$/i.exec(text.trim())?.[1];
  if (!digits) throw validationError(`An agent's name is Agent_<number>, such as Agent_1, not ${quoted(text)}.`);
  return agentNameOf(Number(digits));
}

const MAX_SESSION_NAME = 64;

export function parseSessionName(text: string): string {
  const name = text.trim().normalize();
  if (name === '' || name.length > MAX_SESSION_NAME || /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u.test(name)) {
    throw validationError(`A session's name is one line of 1 to ${MAX_SESSION_NAME} characters, not ${quoted(text)}.`);
  }
  if (/^session_[\da-f]{12}$/i.test(name)) {
    throw validationError(`${quoted(name)} looks like a session's id. Choose another name.`);
  }
  return name;
}

/** Names that differ only in letter case, or in how an accent is encoded, are the same name. */
export const nameKey = (name: string): string => name.trim().normalize().toLowerCase();
