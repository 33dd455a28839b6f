import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Argument, Command, Option } from 'commander';
import { callDaemon } from '../client/client.ts';
import type { JsonSchema } from '../core/checked-input.ts';
import { validationError } from '../core/errors.ts';
import { jsonOf } from '../core/json.ts';
import { quoted } from '../core/names.ts';
import type { Outcome } from '../core/outcome.ts';
import { DESCRIPTORS, type Descriptor } from '../operations/descriptors.ts';
import { inCommandWords, inFlagWords, kebab } from './command-words.ts';
import { descriptionOf, examplesText, helpOf } from './help.ts';
import { wholeResult } from './pages.ts';
import { RENDERERS } from './render.ts';
import { withSpinner } from './spinner.ts';
import { print, printError, printJson, warning } from './style.ts';
import { watch } from './watch.ts';

type Input = Record<string, unknown>;

/** The command worked, and no reply will come. */
const UNANSWERED: unknown[] = ['failed', 'interrupted', 'cancelled'];

const TWO_WAY = new Set([
  'auto_merge',
  'require_review',
  'worktree',
  'take_tasks',
  'take_reviews',
  'fresh_context',
  'headless',
]);

/** Not every bracket starts JSON: a title may be "[bug] Fix the login". */
const JSON_TASKS = /^\s*(\{|\[\s*[{"]|\[\s*\]\s*$)/;

function tasksIn(text: string): unknown[] {
  const parsed = JSON_TASKS.test(text) ? jsonOf(text) : text;
  if (parsed === undefined) throw validationError(`--tasks has ${quoted(text)}, which is not valid JSON.`);
  return [parsed].flat().map((task: unknown) => (typeof task === 'string' ? { title: task } : task));
}

/** One command for each operation, derived from its declaration. */
export function addToolCommands(program: Command): void {
  for (const descriptor of DESCRIPTORS) {
    if (!descriptor.command) continue;
    const { words, positionals = [], flags, examples } = descriptor.command;
    const command = words.split(' ').reduce(childNamed, program);
    command.summary(descriptor.title).description(descriptionOf(descriptor));
    command.addHelpText('after', examplesText(examples.map((example) => `muster ${words} ${example}`)));
    const { properties = {}, required = [] } = descriptor.schema;
    for (const name of positionals)
      command.addArgument(argumentOf(name, properties[name] ?? {}, required.includes(name)));

    const fromFlags: Input = {};
    for (const [name, own] of Object.entries(properties)) {
      const schema = own.description ? own : { ...own, description: describedElsewhere(name) };
      const isPositional = positionals.includes(name);
      const shortName = flags?.[name];
      const set = (value: unknown) => (fromFlags[name] = value);
      // An optional positional also has a hidden flag, for scripts that would rather name it.
      if (!isPositional || !required.includes(name))
        addFlag(command, { name }, schema, set, Boolean(isPositional || shortName || schema.properties));
      // Such a switch changes a setting, or overrides a role or a team, so it has to be able to say "off".
      if (TWO_WAY.has(name)) addOffSwitch(command, name, () => set(false));
      if (shortName) addFlag(command, { name, flag: shortName }, schema, set);
      for (const [key, inner] of Object.entries(schema.properties ?? {})) {
        addFlag(command, { name: key }, inner, (value) => set({ ...(fromFlags[name] as object), [key]: value }));
      }
    }
    command.option('--json', "Print the tool's result");
    if (descriptor.name === 'get_session_status')
      command.addOption(new Option('--watch', 'Keep it up to date, until Ctrl+C').conflicts('json'));
    command.action(async () => {
      const given = positionals.map((name, index): [string, unknown] => [name, command.processedArgs[index]]);
      const present = given.filter(([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0));
      const input = await localised({ ...Object.fromEntries(present), ...fromFlags });
      if (command.opts().watch) await watch(() => viewOf(descriptor, input));
      await runTool(descriptor, input, Boolean(command.optsWithGlobals().json));
    });
  }
}

/** A model is spared a second description of the same setting, but each command's help has to stand alone. */
const describedElsewhere = (name: string): string | undefined =>
  DESCRIPTORS.find((descriptor) => descriptor.name === 'create_session')?.schema.properties?.[name]?.description;

const childNamed = (parent: Command, name: string): Command =>
  parent.commands.find((child) => child.name() === name) ?? parent.command(name);

function argumentOf(name: string, schema: JsonSchema, isRequired: boolean): Argument {
  const label = kebab(name).replace(/^session-id$/, 'session') + (schema.type === 'array' ? '...' : '');
  return new Argument(isRequired ? `<${label}>` : `[${label}]`, helpOf(name, schema));
}

/** Values stay text: the daemon reads numbers and JSON from text for every caller. */
function addFlag(
  command: Command,
  { name, flag = kebab(name) }: { name: string; flag?: string },
  schema: JsonSchema,
  set: (value: unknown) => void,
  hidden = false,
): void {
  const isSwitch = schema.type === 'boolean';
  const isNegated = isSwitch && schema.default === true;
  const value = isSwitch
    ? ''
    : schema.type === 'array'
      ? ' <values...>'
      : schema.type === 'object'
        ? ' <json>'
        : ' <value>';
  const option = new Option(`--${isNegated ? 'no-' : ''}${flag}${value}`, helpOf(name, schema));
  command.addOption(option.hideHelp(hidden));
  const values: unknown[] = [];
  command.on(`option:${option.name()}`, (text: string) => {
    values.push(text);
    const isList = name === 'tasks' || (schema.type === 'array' && !/^\s*\[/.test(text));
    set(isSwitch ? !isNegated : isList ? values : text);
  });
}

function addOffSwitch(command: Command, name: string, turnOff: () => void): void {
  command.addOption(new Option(`--no-${kebab(name)}`, 'Turn that off'));
  command.on(`option:no-${kebab(name)}`, turnOff);
}

/** What only this process knows: its folder and its standard input. */
async function localised(input: Input): Promise<Input> {
  const local = { ...input };
  for (const [name, value] of Object.entries(input)) {
    // A folder on another machine is not found from here, and an import starts from its session's folder.
    const fromHere = name === 'import_path' ? /^\.\.?(\/|$)/ : /^[^~]/;
    if (name.endsWith('_path') && !input.host && typeof value === 'string' && fromHere.test(value))
      local[name] = resolve(value);
  }
  if (Array.isArray(input.tasks)) local.tasks = input.tasks.flatMap((text) => tasksIn(String(text)));
  if (input.message !== '-') return local;
  const bytes = await buffer(process.stdin);
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    return { ...local, message: new TextDecoder(encoding, { fatal: true }).decode(bytes) };
  } catch {
    throw validationError(
      'Standard input is not UTF-8 text, so it could not arrive as it is. Convert it, or send its path.',
    );
  }
}

const render = (name: string, result: object): string =>
  (RENDERERS[name as keyof typeof RENDERERS] as (given: object) => string)(result);

async function viewOf({ name }: Descriptor, input: Input): Promise<string> {
  const outcome = await wholeResult((operation, given) => callDaemon(operation, given, { caller: 'cli' }), name, input);
  const view = outcome.success ? render(name, outcome) : warning(inCommandWords(outcome.error));
  return [...systemWarningsOf(outcome), view].join('\n');
}

const systemWarningsOf = ({ system_warnings: texts = [] }: Outcome): string[] =>
  texts.map((text) => warning(inCommandWords(text)));

async function runTool(descriptor: Descriptor, input: Input, json: boolean): Promise<void> {
  const { name, title } = descriptor;
  const outcome = await withSpinner(title, (say) => {
    const call = (operation: string, given: Input) =>
      callDaemon(operation, given, { caller: 'cli', onProgress: (_, message) => say(message) });
    return json ? call(name, input) : wholeResult(call, name, input);
  });
  const isUnanswered = name === 'send_message_to_agent' && 'state' in outcome && UNANSWERED.includes(outcome.state);
  if (!outcome.success || isUnanswered) process.exitCode = 1;
  if (json) return printJson(outcome);
  // The status is where a person looks for these. Any other output may be going to a file or a pipe.
  const stream = name === 'get_session_status' && outcome.success ? process.stdout : process.stderr;
  for (const line of systemWarningsOf(outcome)) stream.write(`${line}\n`);
  if (outcome.success) print(render(name, outcome));
  else printError(inCommandWords(inFlagWords(outcome.error, descriptor)));
}
