import { stripVTControlCharacters } from 'node:util';
import { FAILED_TURN_NOTE, textField, toolDetail } from '../../../../bridge/wire.ts';
import { oneLine, rowsOf, startOf } from '../../../core/text.ts';
import type { Block, Line } from './lines.ts';

const KEPT = { entries: 60, characters: 4000, resultCharacters: 100 };
const COLUMNS = 110;

const MARKS = { prompt: ['❯', 36], reply: ['●', 0], tool: ['●', 32], result: ['  ⎿', 2], note: ['!', 33] } as const;

/** The end of a headless conversation, as text for a person to read. */
export class Transcript {
  readonly #entries: { kind: keyof typeof MARKS; text: string }[] = [];

  add(line: Line | null): void {
    if (line?.type === 'user' || line?.type === 'assistant') {
      if (!line.parent_tool_use_id) for (const block of line.message.content) this.#addBlock(line, block);
    } else if (line?.type === 'control_request' && line.request.subtype === 'can_use_tool') {
      this.#push('note', `It asks to use ${line.request.tool_name}.`);
    } else if (line?.type === 'system' && line.subtype === 'compact_boundary') {
      this.#push('note', 'The conversation was compacted.');
    } else if (line?.type === 'system' && line.subtype === 'api_retry') {
      this.#push('note', `The model did not answer. Claude Code is trying again (${line.attempt}).`);
    }
  }

  text({ colours = false }: { colours?: boolean }): string {
    return this.#entries
      .map(({ kind, text }) => {
        const [mark, colour] = MARKS[kind];
        const shown = colours ? `\u001B[${colour}m${mark}\u001B[0m` : mark;
        return `${kind === 'result' ? '' : '\n'}${shown} ${rowsOf(text, COLUMNS).join('\n  ')}`;
      })
      .join('\n');
  }

  #addBlock(line: Line<'user' | 'assistant'>, { type, text = '', name, input, content }: Block): void {
    if (type === 'text' && text !== FAILED_TURN_NOTE) this.#push(line.type === 'user' ? 'prompt' : 'reply', text);
    if (type === 'tool_use') this.#push('tool', `${name}(${oneLine(toolDetail(input))})`);
    if (type !== 'tool_result') return;
    const result = typeof content === 'string' ? content : (textField([content].flat()[0], 'text') ?? '');
    this.#push('result', startOf(oneLine(result.slice(0, KEPT.characters)), KEPT.resultCharacters));
  }

  /** It goes to the person's terminal, which must not obey any of it. */
  #push(kind: keyof typeof MARKS, text: string): void {
    const plain = stripVTControlCharacters(startOf(text, KEPT.characters)).replaceAll(/[^\P{Cc}\n\t]/gu, '');
    // A slice would keep the whole of a long text in memory.
    this.#entries.push({ kind, text: Buffer.from(plain).toString() });
    if (this.#entries.length > KEPT.entries) this.#entries.shift();
  }
}
