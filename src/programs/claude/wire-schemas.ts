import * as z from 'zod';
import { POLL_MS, type NumberedEvent, type Routes, type Sender } from '../../../bridge/wire.ts';
import { MODEL_NAME } from '../../core/agent/options.ts';

const id = z.string().min(1).max(200);
const path = z.string().max(8192);
const brief = z.string().max(1000);

const event: z.ZodType<NumberedEvent> = z.intersection(
  z.object({ seq: z.int().positive(), at: z.number() }),
  z.discriminatedUnion('type', [
    // The id goes back to Claude Code as an argument, where it must not pass for a flag.
    z.object({ type: z.enum(['hello', 'conversation']), conversationId: id.regex(/^\w[\w-]*$/), transcriptPath: path }),
    z.object({
      type: z.literal('live'),
      state: z.object({
        busy: z.boolean(),
        dialog: brief.nullable(),
        dialogAsks: z.boolean().optional(),
        elicitations: z
          .array(
            z.object({
              server: z.string(),
              message: z.string(),
              url: z.string().optional(),
              schema: z.unknown().optional(),
            }),
          )
          .optional(),
        retries: z.int().nonnegative().optional(),
        tool: z.object({ name: brief, detail: brief, since: z.number() }).nullable(),
        backgroundTasks: z.array(z.object({ id, type: brief, description: brief })).max(1000),
      }),
    }),
    z.object({
      type: z.literal('taken'),
      prompts: z.array(
        z.union([
          z.object({ commandId: id }),
          z.object({ source: z.enum(['person', 'background']), text: z.string() }),
        ]),
      ),
    }),
    z.object({ type: z.literal('refused'), commandId: id, reason: z.string(), paused: z.boolean() }),
    z.object({
      type: z.literal('turn_ended'),
      end: z.union([
        z.object({ outcome: z.enum(['answered', 'interrupted']), answer: z.string() }),
        z.object({ outcome: z.literal('failed'), answer: z.string(), error: z.string(), errorKind: brief }),
      ]),
    }),
    z.object({
      type: z.literal('command_done'),
      commandId: id,
      error: z.string().nullable(),
      errorKind: brief.optional(),
    }),
    z.object({ type: z.literal('started_in'), mode: id }),
    z.object({
      type: z.literal('request_opened'),
      requestId: id,
      tool: brief,
      input: z.unknown(),
      suggestions: z.array(z.unknown()),
    }),
    z.object({ type: z.literal('request_closed'), requestId: id, answered: z.boolean() }),
    z.object({ type: z.literal('no_tools'), reason: z.string() }),
    z.object({ type: z.literal('file_used'), path }),
    z.object({ type: z.literal('switched'), mode: id.optional(), model: id.regex(MODEL_NAME).optional() }),
    z.object({
      type: z.literal('usage'),
      addedUsd: z.number().nonnegative(),
      contextPercent: z.number().nullable(),
      limitResetsAt: brief.nullable(),
    }),
    z.object({ type: z.literal('exiting'), byPerson: z.boolean().nullable(), heldCommandIds: z.array(id) }),
    z.object({ type: z.enum(['paused', 'person_typed', 'progress']) }),
  ]),
);

const sender = z.object({ runId: id, instance: z.number(), pollMs: z.number().min(1000).max(POLL_MS).optional() });

export const WIRE_SCHEMAS: { [Route in keyof Routes]: z.ZodType<Sender & Routes[Route]['request']> } = {
  events: sender.extend({ events: z.array(event) }),
  commands: sender.extend({ known: z.array(id).max(1000) }),
  tool: sender.extend({ callId: id, name: id, input: z.unknown() }),
  owner: sender.extend({ conversationId: id }),
  decision: sender.extend({ requestId: id }),
};

/** A bridge that has ended cannot be told which event was refused, so a malformed one is left out here. */
export const UNSENT_SCHEMA = sender.extend({
  events: z.array(event.nullable().catch(null)).transform((events) => events.filter((each) => each !== null)),
});
