// Files in an agent's checkout that someone changed while Muster had them half written. Such a file may have lost
// its end, which a merge would take for the agent's deletion.
import { operationError } from '../core/errors.ts';
import { asInput, fieldsOf } from './git.ts';
import { named } from './phrases.ts';
import type { Checkout } from './repository.ts';

const listOf = ({ gitDir }: Checkout): string => `${gitDir}/muster-suspects`;

export async function addSuspects(checkout: Checkout, paths: readonly string[]): Promise<void> {
  if (paths.length > 0)
    await checkout.git.script('note the damaged files', 'cat >>"$1"; sync "$1"', [listOf(checkout)], asInput(paths));
}

export async function requireNoSuspects(checkout: Checkout, changed: readonly string[]): Promise<void> {
  const list = listOf(checkout);
  const suspects = new Set(fieldsOf(await checkout.git.script(`read ${list}`, '[ ! -f "$1" ] || cat "$1"', [list])));
  const paths = changed.filter((path) => suspects.has(path));
  if (paths.length === 0) return;
  throw operationError(
    `An update of ${checkout.git.folder} was cut short, and these files were changed before Muster could put them back: ${named(paths)}. ` +
      `Compare each with the base and restore any lines that it lost. Then remove ${list}.`,
    { untidy: true },
  );
}

export async function forgetSuspects(checkout: Checkout): Promise<void> {
  await checkout.git.site.host.remove(listOf(checkout));
}
