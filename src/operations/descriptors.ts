import { jsonSchemaOf, type JsonSchema } from '../core/checked-input.ts';
import { OPERATIONS } from './catalog.ts';
import type { Operation } from './operation.ts';

/** An operation as plain data. */
export type Descriptor = Omit<Operation, 'input' | 'run' | 'audited'> & { schema: JsonSchema };

/** The build replaces this module with its value, so that the front ends start without loading the daemon's code. */
export const DESCRIPTORS: Descriptor[] = OPERATIONS.map(
  ({ name, title, description, effect, returns, forPeople, command, input }) => ({
    name,
    title,
    description,
    effect,
    returns,
    forPeople,
    command,
    schema: jsonSchemaOf(input),
  }),
);
