import { Command, type ParseOptionsResult } from 'commander';

const FLAG = /^--?[a-z][\w-]*(=|$)/i;

/** Takes "- first item" or a diff as an argument, where Commander would see an unknown flag. */
export class TextCommand extends Command {
  override createCommand(name?: string): Command {
    return new TextCommand(name);
  }

  override parseOptions(args: string[]): ParseOptionsResult {
    const parsed = super.parseOptions(args);
    const [first, ...rest] = parsed.unknown;
    if (first === undefined || FLAG.test(first) || this.commands.length > 0) return parsed;
    const { operands, unknown } = this.parseOptions(rest);
    return { operands: [...parsed.operands, first, ...operands], unknown };
  }
}
