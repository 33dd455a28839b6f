import type * as z from 'zod';
import type { Call } from './call.ts';
import type { Team } from './team.ts';

export interface Operation<
  Name extends string = string,
  Input extends z.ZodObject = z.ZodObject,
  Result extends object = object,
> {
  name: Name;
  title: string;
  /** All that a model knows of the tool: what it does, and what to do next. */
  description: string;
  /** Every call that does more than read is audited. */
  effect: 'reads' | 'changes' | 'destroys';
  input: Input;
  /** The result's fields, for the reference. */
  returns: string;
  /** Not an MCP tool. */
  forPeople?: true;
  /** With `forPeople`: the view in the chat may call it too. */
  inChat?: true;
  /** The arguments that the audit entry keeps. Of every other text it keeps only the length. */
  audited?: readonly (keyof z.output<Input> & string)[];
  /** Left out where no command is derived from it. */
  command?: {
    words: string;
    positionals?: readonly (keyof z.output<Input> & string)[];
    /** Shorter names for flags. The argument's own name works too. */
    flags?: { [Argument in keyof z.output<Input>]?: string };
    examples: readonly string[];
  };
  run(team: Team, input: z.output<Input>, call: Call): Promise<Result>;
}

export const defineOperation = <const Name extends string, Input extends z.ZodObject, Result extends object>(
  operation: Operation<Name, Input, Result>,
): Operation<Name, Input, Result> => operation;
