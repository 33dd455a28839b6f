// Writes the generated docs from the declarations. With --check, fails if one is stale.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import { jsonSchemaOf, type JsonSchema } from '../src/core/checked-input.ts';
import { DESCRIPTORS, type Descriptor } from '../src/operations/descriptors.ts';
import { settingsSchema } from '../src/settings/settings.ts';

const EFFECTS = { reads: 'Only reads.', changes: 'Changes state.', destroys: 'Can end or undo work.' };

const code = (value: unknown) => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
const prose = (text = '') => text.replaceAll(/`[^`]*`|[<|]/g, (part) => (part.length > 1 ? part : `\\${part}`));

function rowsOf({ properties = {}, required = [] }: JsonSchema, prefix = ''): string[] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const type =
      schema.enum?.map(code).join(', ') ?? schema.type ?? schema.anyOf?.map((choice) => choice.type).join(' or ');
    const fallback = required.includes(name) ? 'required' : schema.default === undefined ? '' : code(schema.default);
    const inner = schema.items?.properties
      ? rowsOf(schema.items, `${prefix}${name}[].`)
      : rowsOf(schema, `${prefix}${name}.`);
    return [`| ${code(prefix + name)} | ${type} | ${fallback} | ${prose(schema.description)} |`, ...inner];
  });
}

const tableOf = (what: string, schema: JsonSchema) =>
  [`| ${what} | Type | Default | Meaning |`, '| --- | --- | --- | --- |', ...rowsOf(schema)].join('\n');

const sectionOf = ({ name, description, effect, schema, returns, command, forPeople }: Descriptor) =>
  [
    `### ${forPeople ? `muster ${command?.words}` : name}`,
    `${prose(description)} ${EFFECTS[effect]}`,
    ...(rowsOf(schema).length > 0 ? [tableOf('Argument', schema)] : []),
    `**Result:** ${returns}.`,
    ['```sh', ...(command?.examples ?? []).map((example) => `muster ${command?.words} ${example}`.trim()), '```'].join(
      '\n',
    ),
  ].join('\n\n');

// The build fills this in, and the reference does not show it.
Object.assign(globalThis, { MUSTER_BUILD: { version: '0', builtAt: 0 } });
const { buildProgram } = await import('../src/cli/program.ts');

function otherCommands(parent: Command, prefix = ''): string[] {
  return parent.commands.flatMap((command) => {
    const words = prefix + command.name();
    if (command.commands.length > 0) return otherCommands(command, `${words} `);
    if (DESCRIPTORS.some((descriptor) => descriptor.command?.words === words)) return [];
    const usage = ['muster', words, ...command.registeredArguments.map((argument) => `<${argument.name()}>`)];
    const flags = command.options.map((option) => ` ${code(option.flags)}: ${option.description}.`);
    return `| ${code(usage.join(' '))} | ${prose(command.description().replace(/\.?$/, '.') + flags.join(''))} |`;
  });
}

const reference = [
  '# Reference',
  'Generated from the declarations by `npm run reference`. [Results and states](results.md) explains Agent, Message, Request and errors, [Teamwork](teamwork.md#tasks) explains Task, and [Landing](landing.md#submissions) Submission.',
  '## Tools',
  "Each tool has a command. Its other arguments are flags, such as `--system-prompt-suffix`, and `--json` prints the tool's result. `muster status --watch` keeps its table up to date.",
  ...DESCRIPTORS.filter(({ forPeople }) => !forPeople).map(sectionOf),
  '## Commands that are not tools',
  ['| Command | What it does |', '| --- | --- |', ...otherCommands(buildProgram())].join('\n'),
  ...DESCRIPTORS.filter(({ forPeople, command }) => forPeople && command).map(sectionOf),
];

const settings = [
  '# Settings',
  'Generated from the declarations by `npm run reference`.',
  '`config.json` in `MUSTER_HOME` (default `~/.muster`) is optional. It may have comments and trailing commas, and a change applies from the next call.',
  tableOf('Key', jsonSchemaOf(settingsSchema)),
];

for (const [path, parts] of Object.entries({ 'docs/reference.md': reference, 'docs/settings.md': settings })) {
  const text = `${parts.join('\n\n')}\n`;
  if (!process.argv.includes('--check')) {
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    console.error(`${path} is stale. Run \`npm run reference\`.`);
    process.exitCode = 1;
  }
}
