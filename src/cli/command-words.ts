import { DESCRIPTORS, type Descriptor } from '../operations/descriptors.ts';

const COMMANDS = new Map(DESCRIPTORS.flatMap(({ name, command }) => (command ? [[name, command.words]] : [])));

/** One in a path or in quotes is the user's own, and stays. */
const SNAKE_CASE_WORD = /(?<![\w/".-])[a-z]+(?:_[a-z]+)+(?![\w/"-]|\.\w)/g;

export const kebab = (name: string): string => name.replaceAll('_', '-');

/** Errors and descriptions name the next step as a tool. At the command line it is a command. */
export function inCommandWords(text: string): string {
  const agent = /\bAgent_\d+/.exec(text)?.[0] ?? '<agent>';
  return text
    .replaceAll(/control_agent with (\w+)/g, `\`muster control ${agent} $1\``)
    .replaceAll(SNAKE_CASE_WORD, (word) => (COMMANDS.has(word) ? `\`muster ${COMMANDS.get(word)}\`` : word))
    .replaceAll('pass force', 'pass --force')
    .replaceAll('force is set', '--force is given');
}

/** Names a tool's arguments as its command spells them. */
export function inFlagWords(text: string, { schema, command }: Descriptor): string {
  return text.replaceAll(SNAKE_CASE_WORD, (word) => {
    if (!Object.hasOwn(schema.properties ?? {}, word)) return word;
    return command?.positionals?.includes(word) ? kebab(word) : `--${command?.flags?.[word] ?? kebab(word)}`;
  });
}
