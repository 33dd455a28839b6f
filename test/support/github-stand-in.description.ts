// Holds requests and replies to GitHub's published description of its API.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

const FILE = createRequire(import.meta.url).resolve('@octokit/openapi/generated/api.github.com.json');
const SAMPLES = { uri: 'https://example.com/', 'date-time': '2030-01-01T00:00:00Z', email: 'a@example.com' };
/** GitHub's guides give these for any operation, and its description for only some. */
const GENERAL_REFUSALS = [401, 403, 404, 429, 500];

const at = (root, reference) =>
  reference
    .split('/')
    .slice(1)
    .reduce((node, key) => node[key], root);

/** The named operations with all that they refer to, so that the rest of the 13 MB can be freed. */
function extract(routes) {
  const whole = JSON.parse(readFileSync(FILE, 'utf8'));
  const components = {};
  function copy(node, isMap = false) {
    if (Array.isArray(node)) return node.map((item) => copy(item));
    if (typeof node !== 'object' || node === null) return node;
    if (node.$ref && !isMap) {
      const [, , kind, name] = node.$ref.split('/');
      if (kind !== 'schemas') return copy(at(whole, node.$ref));
      if (!(name in components)) {
        components[name] = null;
        components[name] = copy(at(whole, node.$ref));
      }
      return { $ref: `github#/definitions/${name}` };
    }
    const kept = Object.entries(node).filter(
      ([key]) => isMap || !/^(x-|examples?$|description$|discriminator$)/.test(key),
    );
    const copied = Object.fromEntries(kept.map(([key, value]) => [key, copy(value, !isMap && key === 'properties')]));
    if (isMap || !copied.nullable) return copied;
    // Ajv has a narrower idea of `nullable` than the description.
    const { nullable: _, ...rest } = copied;
    return { anyOf: [{ type: 'null' }, rest], orNull: rest };
  }
  const operations = routes.map((route) => {
    const [method, path] = route.split(' ');
    return [route, copy(whole.paths[path][method.toLowerCase()])];
  });
  return {
    operations: new Map(operations),
    definitions: components,
    basicError: copy({ $ref: '#/components/schemas/basic-error' }),
  };
}

export function descriptionOf(routes) {
  const { operations, definitions, basicError } = extract(routes);
  const options = {
    strict: false,
    formats: { 'repo.nwo': true },
    validateSchema: false,
    inlineRefs: false,
    code: { optimize: false },
  };
  const ajv = addFormats(new Ajv(options)).addSchema({ definitions }, 'github');
  const resolve = (schema) => (schema.$ref ? resolve(definitions[schema.$ref.split('/').at(-1)]) : schema);

  function check(schema, value, what) {
    if (!ajv.validate(schema, value)) throw new Error(`${what} is not as GitHub describes it: ${ajv.errorsText()}`);
  }

  /** Adds the required fields that `value` lacks, and refuses any that the schema does not name. */
  function fill(unresolved, value) {
    const schema = resolve(unresolved);
    if (schema.orNull) return value === undefined || value === null ? null : fill(schema.orNull, value);
    if (value === undefined && schema.enum) return schema.enum[0];
    if (schema.type === 'array') return (value ?? []).map((item) => fill(schema.items, item));
    if (schema.properties && value !== null) {
      const keys = [...new Set([...(schema.required ?? []), ...Object.keys(value ?? {})])];
      const unknown = keys.find((key) => !schema.properties[key]);
      if (unknown)
        throw new Error(`GitHub describes no field ${unknown} beside ${Object.keys(schema.properties).join()}`);
      return Object.fromEntries(keys.map((key) => [key, fill(schema.properties[key], value?.[key])]));
    }
    if (value !== undefined) return value;
    return { string: SAMPLES[schema.format] ?? '', integer: 0, number: 0, boolean: false }[schema.type] ?? {};
  }

  return {
    checkRequest(route, { path, query, body }) {
      const { parameters, requestBody } = operations.get(route);
      for (const [place, given] of Object.entries({ path, query })) {
        for (const [name, text] of Object.entries(given)) {
          const { schema } = parameters.find((one) => one.in === place && one.name === name) ?? {};
          if (!schema) throw new Error(`${route} has no ${place} parameter ${name}`);
          check(schema, schema.type === 'integer' ? Number(text) : text, `${name} in ${route}`);
        }
      }
      if (!requestBody) return;
      const { schema } = requestBody.content['application/json'];
      check(schema, body, `The body of ${route}`);
      fill(schema, body);
    },
    /** Gives the whole body of a reply, of which the stand-in says only the part that matters. */
    reply(route, status, part) {
      const described = operations.get(route).responses[status]?.content?.['application/json'].schema;
      const schema = described ?? (GENERAL_REFUSALS.includes(status) ? basicError : null);
      if (!schema) throw new Error(`${route} has no reply ${status}`);
      const body = fill(schema, part);
      check(schema, body, `The reply ${status} to ${route}`);
      return body;
    },
  };
}
