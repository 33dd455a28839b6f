import { expect, test, vi } from 'vitest';
import { checkInput } from '../../src/core/checked-input.ts';
import { localHost } from '../../src/host/local-host.ts';
import { OPERATIONS } from '../../src/operations/catalog.ts';

const { calls } = vi.hoisted(() => ({ calls: [] }));
vi.mock('../../src/client/build.ts', () => ({ BUILD: { version: '0.0.0', builtAt: 0 } }));
vi.mock('../../src/client/client.ts', () => ({
  async callDaemon(operation, input) {
    calls.push({ operation, input });
    throw new Error('Went no further');
  },
}));
vi.mock('node:stream/consumers', () => ({ buffer: async () => Buffer.from('piped text') }));
const { buildProgram } = await import('../../src/cli/program.ts');

const family = (command) => [command, ...command.commands.flatMap(family)];
const pathOf = (command) => (command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name());
const isTool = (command) => OPERATIONS.some((operation) => `muster ${operation.command?.words}` === pathOf(command));

function helpOf(command) {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}

/** The arguments that a shell would give to `muster`. */
async function argumentsOf(example) {
  const words = example.slice(example.lastIndexOf('muster ') + 'muster '.length).replace(/ < \S+$/, '');
  const { stdout } = await localHost.run(['/bin/sh', '-c', `printf '%s\\n' ${words}`], { env: { HOME: '/home/me' } });
  return stdout.trimEnd().split('\n');
}

test.each(family(buildProgram()).map((command) => [pathOf(command), command]))(
  '%s --help has examples that parse',
  async (path, command) => {
    const examples = helpOf(command).match(/(?<=^ {2}\$ ).*/gm) ?? [];
    expect(examples.some((example) => example.includes(path))).toBe(true);
    for (const part of [...command.options, ...command.registeredArguments]) expect(part.description).not.toBe('');

    for (const example of examples) {
      const program = buildProgram();
      for (const other of family(program).filter((each) => each.commands.length === 0 && !isTool(each)))
        other.action(() => Promise.reject(new Error('Went no further')));
      await expect(program.parseAsync(await argumentsOf(example), { from: 'user' })).rejects.toThrow('Went no further');
      for (const { operation, input } of calls.splice(0))
        expect(() => checkInput(OPERATIONS.find(({ name }) => name === operation).input, input)).not.toThrow();
    }
  },
);
