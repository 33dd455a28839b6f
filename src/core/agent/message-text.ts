import { validationError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { counted, showControls } from '../text.ts';

export interface PreparedText {
  /** What goes in front of the text. The program is given `prefix + text`. */
  prefix: string;
  text: string;
  warnings: string[];
}

const NOT_A_COMMAND = 'The following is a message, not a command:\n';

export const byteLength = (text: string): number => new TextEncoder().encode(text).length;

/** `isCommand` says whether the program would run a text instead of reading it. */
export function prepareText(raw: string, header: string, isCommand: (text: string) => boolean): PreparedText {
  if (raw.trim() === '') throw validationError('The message is empty. Give it some text.');
  if (raw.length > LIMITS.messageBytes || byteLength(raw) > LIMITS.messageBytes) {
    throw validationError(
      `The message is over ${counted(LIMITS.messageBytes, 'byte')}. Put the text in a file and send the file's path.`,
    );
  }
  const broken = raw.search(/\p{Cs}/u);
  if (broken >= 0) {
    throw validationError(`The message has half of a Unicode surrogate pair at position ${broken}. Remove it.`);
  }
  const text = showControls(raw);
  const warnings = text === raw ? [] : ['Control characters were made visible (ESC is ␛).'];
  if (!isCommand(header + text)) return { prefix: header, text, warnings };
  warnings.push(
    `The text starts with "${text.trimStart().charAt(0)}", so a line was put in front to keep it from running as a command.`,
  );
  return { prefix: NOT_A_COMMAND + header, text, warnings };
}

export const adderHeader = (agentName: string, sessionId: string, priority = 'MEDIUM'): string =>
  [
    `# ADDER+ TASK ASSIGNMENT FOR ${agentName}`,
    '**From**: Orchestration Controller',
    `**Priority**: ${priority}`,
    `**Context**: Session ${sessionId}`,
    '',
    '## Task Description',
    '',
  ].join('\n');
