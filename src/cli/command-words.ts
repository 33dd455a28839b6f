import { DESCRIPTORS } from '../operations/descriptors.ts';

const COMMANDS = new Map(DESCRIPTORS.flatMap(({ name, command }) => (command ? [[name, command.words]] : [])));

/** Errors and descriptions name the next step as a tool. At the command line it is a command. */
export const inCommandWords = (text: string): string =>
  text
    .replaceAll(/control_agent with (\w+)/g, '`muster control <agent> $1`')
    .replaceAll(/\b[a-z]+(_[a-z]+)+\b/g, (word) => (COMMANDS.has(word) ? `\`muster ${COMMANDS.get(word)}\`` : word))
    .replaceAll('pass force', 'pass --force');
