// One request and its reply. Nothing that leaves this file holds the token: no reply, no message and no cause.
import { request } from '@octokit/request';
import * as z from 'zod';
import { isRecord } from '../core/checked-input.ts';
import { codeOf, messageOf, operationError, timeoutError } from '../core/errors.ts';
import { briefDuration, oneLine, showControls, startOf } from '../core/text.ts';
import { awakeClock } from '../host/awake-clock.ts';
import { checkAddress, type Server } from './server.ts';

/** A method and a URL template, such as `GET /repos/{owner}/{repo}`. */
export type Route = `${'GET' | 'POST' | 'PUT'} /${string}`;
export type Fields = Record<string, unknown>;

export interface Reply {
  status: number;
  headers: Record<string, string | undefined>;
  /** Parsed if it was JSON, and otherwise text or bytes. */
  data: unknown;
}

interface Errand {
  route: Route;
  fields: Fields;
  token: string;
  etag: string | undefined;
  timeoutMs: number;
}

const REDIRECTS = new Set([301, 302, 307, 308]);
const MOST_REDIRECTS = 3;
const LONGEST_COMPLAINT = 500;

const HEADERS = {
  github: { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' },
  gitea: { accept: 'application/json' },
};

const replySchema = z.object({ status: z.int(), headers: z.record(z.string(), z.string()), data: z.unknown() });

export async function exchange(server: Server, { route, fields, token, etag, timeoutMs }: Errand): Promise<Reply> {
  const timeLimit = new AbortController();
  const cancel = awakeClock.after(timeoutMs, () => timeLimit.abort());
  const headers = { 'user-agent': 'muster', authorization: `token ${token}`, ...(etag && { 'if-none-match': etag }) };
  const root = server.api_url.replace(/\/+$/, '');
  try {
    const response: unknown = await request(route, {
      ...fields,
      // GitHub Enterprise Server has GraphQL beside its REST API, and not under it.
      baseUrl: route === 'POST /graphql' ? root.replace(/\/v3$/, '') : root,
      headers: { ...HEADERS[server.type], ...headers },
      request: { fetch: fetchWithinOrigin, signal: timeLimit.signal, log: { warn() {} } },
    }).catch(refusalIn);
    return replySchema.parse(without(token, response));
  } catch (error) {
    if (timeLimit.signal.aborted) {
      throw timeoutError(
        `${server.host} did not answer within ${briefDuration(timeoutMs)}. It may be overloaded, so try again later. ${checkAddress(server)}`,
      );
    }
    const why = reasonOf(error).replaceAll(token, '[token]');
    throw operationError(`${server.host} cannot be reached (${why}). It may be down. ${checkAddress(server)}`);
  } finally {
    cancel();
  }
}

/** Octokit throws for any status that is not a success. */
function refusalIn(error: unknown): unknown {
  if (isRecord(error) && error.response) return error.response;
  throw error;
}

/** A renamed repository redirects, so redirects are followed, but never to another server. */
async function fetchWithinOrigin(start: string, init: RequestInit): Promise<Response> {
  let url = new URL(start);
  for (let count = 0; count <= MOST_REDIRECTS; count += 1) {
    const response = await fetch(url, { ...init, redirect: 'manual' });
    // Octokit would take a body that breaks off for an empty one.
    const body = await response.arrayBuffer();
    const next = REDIRECTS.has(response.status) && URL.parse(response.headers.get('location') ?? '', url.href);
    if (!next) return new Response(body.byteLength > 0 ? body : null, response);
    if (next.origin !== url.origin) throw new Error(`it redirects to ${next.origin}, where Muster sends no token`);
    url = next;
  }
  throw new Error('it redirects without end');
}

function reasonOf(error: unknown): string {
  if (error instanceof Error && error.cause) return reasonOf(error.cause);
  return oneLine(messageOf(error)) || (codeOf(error) ?? 'no reason given');
}

function without(token: string, value: unknown): unknown {
  if (typeof value === 'string') return value.replaceAll(token, '[token]');
  if (Array.isArray(value)) return value.map((item) => without(token, item));
  if (!isRecord(value) || value instanceof ArrayBuffer) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, without(token, field)]));
}

const complaintSchema = z.object({
  message: z.string(),
  errors: z
    .array(
      z.union([
        z.string(),
        z.object({ message: z.string().optional(), field: z.string().optional(), code: z.string().optional() }),
      ]),
    )
    .catch([]),
});

/** What the forge said of a request that it refused. It may be empty. */
export function complaintIn({ data }: Reply): string {
  const { message = '', errors = [] } = complaintSchema.safeParse(data).data ?? {};
  const details = errors.map((error) =>
    typeof error === 'string' ? error : (error.message ?? [error.field, error.code].join(' ')),
  );
  return startOf(showControls(oneLine([message, ...details].filter(Boolean).join(': '))), LONGEST_COMPLAINT);
}
