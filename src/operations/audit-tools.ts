import * as z from 'zod';
import { operationError } from '../core/errors.ts';
import { defineOperation } from './operation.ts';

export const auditTool = defineOperation({
  name: 'read_audit',
  title: 'Show the audit log',
  description: 'Shows every call that tried to change something, refused ones too, and what Muster did by itself.',
  effect: 'reads',
  forPeople: true,
  inChat: true,
  input: z.strictObject({
    limit: z.int().min(1).max(100_000).default(100).describe('How many of the last entries to show'),
  }),
  returns: '`entries`, oldest first: `time`, `operation`, `resource_id`, `success`, `metadata`',
  command: { words: 'audit', examples: ['', '--limit 20 --json'] },
  run: async ({ store }, { limit }) => ({ entries: store.audit.last(limit) }),
});

export const verifyAuditTool = defineOperation({
  name: 'verify_audit',
  title: "Check the audit log's hash chain",
  description: 'Checks that no entry of the audit log has been changed or removed.',
  effect: 'reads',
  forPeople: true,
  input: z.strictObject({}),
  returns: 'The number of `entries` checked',
  command: { words: 'audit verify', examples: [''] },
  async run({ store }) {
    const { entries, brokenAt } = store.audit.verify();
    if (brokenAt === null) return { entries };
    throw operationError(`The audit log was altered at entry ${brokenAt}. Do not trust it from there on.`, {
      broken_at: brokenAt,
    });
  },
});
