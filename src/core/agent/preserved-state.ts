import * as z from 'zod';

const exchange = z.object({ message: z.string(), response: z.string().nullable(), state: z.string() });

/** What a cleared conversation leaves for the next one. It is stored, and returned, in this shape. */
export const preservedState = z.object({
  agent_id: z.string(),
  conversation_metadata: z.object({
    messages_sent: z.number(),
    duration_minutes: z.number(),
    last_activity: z.string(),
  }),
  context: z.object({
    working_directory: z.string(),
    active_files: z.array(z.string()),
    custom_state: z.object({ task_id: z.string().nullable(), last_exchanges: z.array(exchange) }),
  }),
});

export type PreservedState = z.infer<typeof preservedState>;
