import * as z from 'zod';
import { validationError } from './errors.ts';
import { quoted } from './names.ts';

/** The part of JSON Schema that our own schemas produce. */
export interface JsonSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
}

const jsonSchemas = new WeakMap<z.ZodType, JsonSchema>();

export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  let known = jsonSchemas.get(schema);
  if (!known) {
    const { $schema: _, ...converted } = z.toJSONSchema(schema, {
      io: 'input',
      override: ({ jsonSchema }) => {
        // Both are zod's own filling, and would cost a model tokens on every request.
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
        delete jsonSchema.propertyNames;
        // No model needs telling that a name is neither empty nor 200 characters long. Both are still checked.
        if (jsonSchema.maxLength === 200) delete jsonSchema.maxLength;
        if (jsonSchema.minLength === 1) delete jsonSchema.minLength;
      },
    });
    known = converted as JsonSchema;
    jsonSchemas.set(schema, known);
  }
  return known;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Checks input from a model or a person, forgiving the slips whose meaning is plain. */
export function checkInput<Schema extends z.ZodType>(schema: Schema, input: unknown, where = ''): z.output<Schema> {
  const described = jsonSchemaOf(schema);
  const parsed = schema.safeParse(forgive(input ?? {}, described), { reportInput: true });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.slice(0, 5).map((issue) => explain(issue, described));
  throw validationError(where + problems.join(' '));
}

function forgive(value: unknown, schema: JsonSchema): unknown {
  const meant = typeof value === 'string' ? fromText(value, schema) : value;
  if (schema.type === 'string' && typeof meant === 'number') return String(meant);
  if (Array.isArray(meant)) return meant.map((item) => forgive(item, schema.items ?? {}));
  if (schema.type !== 'object' || !isRecord(meant)) return meant;
  const names = Object.keys(schema.properties ?? {});
  const entries = Object.entries(meant).filter(([, field]) => field !== null && field !== undefined);
  // A second spelling of a key keeps its own name, so that it is refused and overwrites nothing.
  const taken = new Set(entries.map(([key]) => key));
  return Object.fromEntries(
    entries.map(([key, field]) => {
      const name = names.find((known) => known === key.toLowerCase() && !taken.has(known)) ?? key;
      taken.add(name);
      return [name, forgive(field, childOf(schema, name))];
    }),
  );
}

function fromText(text: string, { type, enum: choices }: JsonSchema): unknown {
  if (choices) return choices.find((choice) => String(choice).toLowerCase() === text.trim().toLowerCase()) ?? text;
  if (type === undefined || type === 'string') return text;
  try {
    const parsed: unknown = JSON.parse(type === 'boolean' ? text.toLowerCase() : text);
    return type === 'array' && !Array.isArray(parsed) ? [text] : parsed;
  } catch {
    return type === 'array' && !text.trimStart().startsWith('[') ? [text] : text;
  }
}

function childOf({ properties, items, additionalProperties }: JsonSchema, key: PropertyKey): JsonSchema {
  if (properties && Object.hasOwn(properties, key)) return properties[String(key)] ?? {};
  return items ?? (typeof additionalProperties === 'object' ? additionalProperties : {});
}

function explain(issue: z.core.$ZodIssue, root: JsonSchema): string {
  const path = issue.path.join('.');
  const subject = path || 'The input';
  if (issue.code === 'unrecognized_keys') {
    const valid = Object.keys(issue.path.reduce(childOf, root).properties ?? {}).join(', ');
    const unknown = issue.keys.slice(0, 5).map(quoted).join(', ');
    return `Unknown key ${unknown}${path && ` in ${path}`}. The valid keys are: ${valid}.`;
  }
  if (issue.input === undefined) return `${subject} is required.`;
  const given = quoted(typeof issue.input === 'string' ? issue.input : JSON.stringify(issue.input));
  if (issue.code === 'invalid_value') return `${subject} must be one of ${issue.values.join(', ')}, not ${given}.`;
  if (issue.code === 'invalid_type') return `${subject} must be of type ${issue.expected}.`;
  return `${subject}: ${issue.message}.`;
}
