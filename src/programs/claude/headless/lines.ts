// The lines of a headless run's log that Muster reads. All but `muster_start` and `muster_end` are Claude Code's.
import * as z from 'zod';

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  id: z.string().optional(),
  name: z.string().optional(),
  input: z.unknown().optional(),
  tool_use_id: z.string().optional(),
  is_error: z.boolean().optional(),
  content: z.unknown().optional(),
});
const content = z.union([z.string().transform((text): Block[] => [{ type: 'text', text }]), z.array(block)]);
const tokens = z.number().nullish();

const system = z.discriminatedUnion('subtype', [
  z.object({ subtype: z.literal('init'), permissionMode: z.string(), tools: z.array(z.string()) }),
  z.object({ subtype: z.literal('status'), permissionMode: z.string().optional() }),
  z.object({ subtype: z.literal('compact_boundary') }),
  z.object({ subtype: z.literal('api_retry'), attempt: z.int() }),
  z.object({ subtype: z.literal('task_notification'), summary: z.string() }),
  z.object({ subtype: z.literal('informational'), content: z.string(), prevent_continuation: z.boolean().optional() }),
  z.object({
    subtype: z.literal('background_tasks_changed'),
    tasks: z.array(
      z.object({
        task_id: z.string(),
        task_type: z.string(),
        description: z.string(),
        ambient: z.boolean().optional(),
      }),
    ),
  }),
]);

const question = z.union([
  z.object({
    subtype: z.literal('can_use_tool'),
    tool_name: z.string(),
    input: z.unknown(),
    permission_suggestions: z.array(z.unknown()).default([]),
  }),
  z.object({
    subtype: z.literal('mcp_message'),
    message: z.object({
      id: z.unknown().optional(),
      method: z.string().optional(),
      params: z.object({ name: z.string().optional(), arguments: z.unknown().optional() }).optional(),
    }),
  }),
  z.object({
    subtype: z.literal('elicitation'),
    mcp_server_name: z.string(),
    message: z.string(),
    url: z.string().optional(),
    requested_schema: z.unknown().optional(),
  }),
  z.unknown().transform(() => ({ subtype: 'unknown' as const })),
]);

const SCHEMAS = {
  // The id goes back to Claude Code as an argument, where it must not pass for a flag.
  muster_start: z.object({ conversationId: z.string().regex(/^\w[\w-]*$/), transcriptPath: z.string() }),
  muster_end: z.object({}),
  system,
  command_lifecycle: z.object({ command_uuid: z.string(), state: z.string() }),
  user: z.object({
    message: z.object({ content }),
    parent_tool_use_id: z.string().nullish(),
    uuid: z.string().optional(),
    isReplay: z.boolean().optional(),
  }),
  assistant: z.object({
    message: z.object({
      model: z.string().optional(),
      content,
      usage: z
        .object({ input_tokens: tokens, cache_read_input_tokens: tokens, cache_creation_input_tokens: tokens })
        .nullish(),
    }),
    parent_tool_use_id: z.string().nullish(),
    error: z.string().nullish(),
  }),
  // A turn must end whatever a later Claude Code puts in these fields.
  result: z.object({
    is_error: z.boolean().catch(false),
    result: z.string().catch(''),
    errors: z.array(z.string()).catch([]),
    stop_reason: z.string().catch(''),
    terminal_reason: z.string().catch(''),
    total_cost_usd: z.number().catch(0),
    modelUsage: z.record(z.string(), z.object({ contextWindow: z.number() })).catch({}),
  }),
  rate_limit_event: z.object({ rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }) }),
  control_request: z.object({ request_id: z.string(), request: question }),
  control_cancel_request: z.object({ request_id: z.string() }),
  control_response: z.object({
    response: z.object({
      request_id: z.string(),
      error: z.string().optional(),
      response: z
        .object({
          current_permission_mode: z.string().optional(),
          text: z.string().optional(),
          synthetic: z.boolean().optional(),
        })
        .catch({}),
    }),
  }),
};

export type Block = z.infer<typeof block>;
/** What Claude Code asks, and waits for an answer to. */
export type Question = z.infer<typeof question>;
type Bodies = { [Type in keyof typeof SCHEMAS]: z.infer<(typeof SCHEMAS)[Type]> };
export type Line<Type extends keyof Bodies = keyof Bodies> = {
  [Each in Type]: { type: Each; at: number | null } & Bodies[Each];
}[Type];

const envelope = z.object({
  type: z.enum(Object.keys(SCHEMAS) as (keyof Bodies)[]),
  written_at: z.string().optional(),
  timestamp: z.string().optional(),
});

/** Null for a line that is of no interest, or was cut short. */
export function lineOf(json: unknown): Line | null {
  const head = envelope.safeParse(json).data;
  const body = head && SCHEMAS[head.type].safeParse(json).data;
  if (!head || !body) return null;
  return { ...body, type: head.type, at: Date.parse(head.written_at ?? head.timestamp ?? '') || null } as Line;
}

export const textOf = (blocks: Block[]): string =>
  blocks.flatMap(({ type, text }) => (type === 'text' && text ? text : [])).join('\n');
