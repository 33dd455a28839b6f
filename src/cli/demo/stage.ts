import type { Client } from '@modelcontextprotocol/client';
import { MusterError, operationError } from '../../core/errors.ts';
import type { Outcome } from '../../core/outcome.ts';
import type { InputOf, OperationName, ResultOf } from '../../operations/catalog.ts';
import { withSpinner } from '../spinner.ts';
import { colour, print } from '../style.ts';

export async function callTool<Name extends OperationName>(
  client: Client,
  name: Name,
  input: InputOf<Name>,
): Promise<Outcome<ResultOf<Name>>> {
  const [block] = (await client.callTool({ name, arguments: input })).content;
  if (block?.type !== 'text') throw operationError(`${name} returned no text`);
  return JSON.parse(block.text) as Outcome<ResultOf<Name>>;
}

/** Makes the demo's calls, and tells the viewer of them. */
export class Stage {
  #scene = 0;

  constructor(private readonly client: Client) {}

  scene(title: string): void {
    print(`\n${colour.bold(`${++this.#scene}. ${title}`)}`);
  }

  async quietly<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
    const outcome = await callTool(this.client, name, input);
    if (!outcome.success) throw new MusterError(outcome.error_type, `The demo's ${name} failed: ${outcome.error}`);
    return outcome;
  }

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    tell: (result: ResultOf<Name>) => string,
  ): Promise<ResultOf<Name>> {
    const startedAt = Date.now();
    const result = await withSpinner(name, () => this.quietly(name, input));
    print(`   ${colour.cyan(name.padEnd(29))} ${tell(result)} ${colour.dim(`${Date.now() - startedAt} ms`)}`);
    return result;
  }

  /** The demo claims nothing that it has not checked. */
  confirm(holds: boolean, claim: string): void {
    if (!holds) throw operationError(`The demo expected this, and it was not so: ${claim}`);
    print(`   ${colour.green('✓')} ${claim}`);
  }
}
