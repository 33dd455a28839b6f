import { CommanderError, type Command } from 'commander';
import { BUILD } from '../client/build.ts';
import { codeOf, messageOf, validationError } from '../core/errors.ts';
import { failureOf } from '../core/outcome.ts';
import { inCommandWords } from './command-words.ts';
import { addDaemonCommands } from './daemon-commands.ts';
import { examplesText } from './help.ts';
import { printError, printJson } from './style.ts';
import { TextCommand } from './text-command.ts';
import { addToolCommands } from './tool-commands.ts';

export function buildProgram(): Command {
  const program = new TextCommand('muster')
    .description('Run a team of real Claude Code agents, from Claude Desktop or from here.')
    .version(BUILD.version)
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError('Add --help to see how it is used.')
    .addHelpText(
      'after',
      examplesText([
        'muster session create ~/code/shop',
        'muster create shop',
        'muster send Agent_1 "Fix the failing test" --wait',
        'muster status',
      ]),
    );

  program.commandsGroup('Work with agents:');
  program
    .command('session')
    .description('Create, change or delete a session: a project folder in which agents work')
    .showHelpAfterError('Add --help to see how it is used. `muster status` lists the sessions.')
    .addHelpText('after', examplesText(['muster session create .', 'muster session delete shop']));
  program
    .command('tasks')
    .description("Add to, list, change or export a session's task board")
    .addHelpText('after', examplesText(['muster tasks add shop --tasks "Add search"', 'muster tasks list shop']));
  program
    .command('team')
    .description("Save a session's settings and agents, to start them again with one call")
    .addHelpText('after', examplesText(['muster team save shop web']));
  addToolCommands(program);
  program
    .command('attach')
    .summary('Show an agent in this terminal')
    .description(
      'Shows the agent in this terminal, where you can type to it. Ctrl+\\ leaves it running and brings you back.',
    )
    .argument('<agent-name>', 'Such as Agent_1')
    .addHelpText('after', examplesText(['muster attach Agent_1']))
    .action(async (name: string) => (await import('./attach.ts')).attach(name));
  program
    .command('dashboard')
    .description('See who needs you, and answer them, in your browser')
    .option('--json', 'Print {url}, and open nothing')
    .addHelpText('after', examplesText(['muster dashboard']))
    .action(async (options: { json?: boolean }) => (await import('./dashboard.ts')).dashboard(options));
  program
    .command('monitor')
    .summary('Print a line whenever something newly needs you')
    .description('Prints a line whenever something newly needs you, until it is ended. It never starts the daemon.')
    .addHelpText('after', examplesText(['muster monitor']))
    .action(async () => (await import('./monitor.ts')).monitor());

  program.commandsGroup('Set up and check:');
  program
    .command('setup')
    .description("Add Muster to Claude Desktop's config")
    .option('--print', 'Only print the entry, for any other MCP client')
    .addHelpText('after', examplesText(['muster setup', 'muster setup --print']))
    .action(async (options: { print?: boolean }) => (await import('./setup.ts')).setup(options));
  program
    .command('doctor')
    .description('Test what the daemon can do, with a real tab and notification, and name each fix')
    .option('--json', 'Print {success, checks}')
    .addHelpText('after', examplesText(['muster doctor']))
    .action(async (options: { json?: boolean }) => (await import('./doctor.ts')).doctor(options));
  program
    .command('demo')
    .description('Watch a team at work, offline: the real Claude Code with a scripted model')
    .addHelpText('after', examplesText(['muster demo']))
    .action(async () => (await import('./demo/demo.ts')).demo());
  program
    .command('mcp')
    .description('Serve the tools to an MCP client on stdio')
    .option('--brief', 'Give shorter results, for a chat')
    .addHelpText('after', examplesText(['claude mcp add muster -- muster mcp --brief']))
    .action(async (options: { brief?: boolean }) => (await import('../mcp/server.ts')).serveMcp(options));
  addDaemonCommands(program);
  return program.helpCommand('help [command]', 'Show how a command is used');
}

export async function runProgram(): Promise<void> {
  // As in `muster status | head`. Exiting here would cut the demo's cleaning up short.
  process.stdout.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') process.exitCode = 1;
  });
  const startedAt = Date.now();
  try {
    await buildProgram().parseAsync();
  } catch (error) {
    // Commander has printed its own errors, and its help.
    const isUsage = error instanceof CommanderError;
    process.exitCode = isUsage ? error.exitCode : 1;
    if (process.exitCode === 0) return;
    if (process.argv.includes('--json'))
      printJson(failureOf(isUsage ? validationError(error.message) : error, null, Date.now() - startedAt));
    else if (!isUsage) printError(inCommandWords(messageOf(error)));
  }
}
