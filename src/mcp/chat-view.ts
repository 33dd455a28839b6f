// The team as an MCP App: its page, and the one tool through which that page reaches the daemon.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Resource, Tool } from '@modelcontextprotocol/server';
import { LRUCache } from 'lru-cache';
import { builtFile } from '../client/build.ts';
import { callDaemon } from '../client/client.ts';
import { isRecord } from '../core/checked-input.ts';
import { validationError } from '../core/errors.ts';
import { failureOf, type Outcome } from '../core/outcome.ts';
import { pageOfText } from '../core/text.ts';

export const APPS_EXTENSION = 'io.modelcontextprotocol/ui';
const MIME_TYPE = 'text/html;profile=mcp-app';
/** Claude Desktop takes results of about 150,000 characters, and this text is escaped once more on its way. */
const PART_CHARACTERS = 70_000;

export const VIEW_TOOL: Tool = {
  name: 'view_call',
  title: 'For the view of the team',
  description: 'Only the view that show_team opens calls this.',
  inputSchema: {
    type: 'object',
    properties: {
      call_id: { type: 'string' },
      operation: { type: 'string' },
      input: { type: 'object' },
      offset: { type: 'integer' },
    },
    required: ['call_id', 'operation', 'input'],
  },
  _meta: { ui: { visibility: ['app'] } },
};

export function showsApps(capabilities: unknown): boolean {
  const extensions = isRecord(capabilities) && capabilities.extensions;
  return isRecord(extensions) && isRecord(extensions[APPS_EXTENSION]);
}

export class ChatView {
  // Read at once, since an upgrade may replace the file while this server runs.
  readonly #html = readFileSync(builtFile('view.html'), 'utf8');
  /** Desktop keeps a page by its URI until it quits. */
  readonly #uri = `ui://muster/team-${createHash('sha256').update(this.#html).digest('hex').slice(0, 12)}.html`;
  readonly #longResults = new LRUCache<string, string>({
    maxSize: 64_000_000,
    sizeCalculation: ({ length }) => length,
    ttl: 120_000,
    ttlAutopurge: true,
  });

  readonly toolMeta = { ui: { resourceUri: this.#uri }, 'ui/resourceUri': this.#uri };
  readonly resource: Resource = { uri: this.#uri, name: 'team', title: 'The team', mimeType: MIME_TYPE };

  /** An old chat asks for the URI of an earlier build, and gets this one's page. */
  read(uri: string) {
    if (!uri.startsWith('ui://muster/')) return null;
    return { uri, mimeType: MIME_TYPE, text: this.#html, _meta: { ui: { prefersBorder: true } } };
  }

  /** Gives one `part` of the outcome's JSON. A call that is sent again with its id takes effect once. */
  async call(given: Record<string, unknown> = {}, signal: AbortSignal): Promise<Outcome> {
    const { call_id: givenId, operation, input, offset = 0 } = given;
    const refuse = (why: string) => failureOf(validationError(why), null, 0);
    if (typeof givenId !== 'string' || typeof operation !== 'string')
      return refuse('Give call_id, operation and input.');
    if (typeof offset !== 'number' || offset < 0) return refuse('offset must be a next_offset.');
    // An id that is used again for another call must not pass for that call, or escape the audit.
    const callId = createHash('sha256')
      .update(JSON.stringify([givenId, operation, input]))
      .digest('hex');
    const json =
      offset > 0
        ? this.#longResults.get(callId)
        : JSON.stringify(await callDaemon(operation, input, { caller: 'chat_view', callId, signal }));
    if (json === undefined) return refuse('The rest of that result is no longer kept. Ask for it again.');
    const { content, nextOffset } = pageOfText(json, offset, PART_CHARACTERS);
    if (offset === 0 && nextOffset !== null) this.#longResults.set(callId, json);
    const page = { part: content, next_offset: nextOffset };
    return { success: true, ...page, execution_duration_ms: 0 };
  }
}
