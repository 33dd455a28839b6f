// Objects go between two machines' repositories over Muster's own link, so neither needs a way to the other.
import { createHash } from 'node:crypto';
import { resourceError, securityError } from '../core/errors.ts';
import { linesOf, type Git } from './git.ts';
import type { Repository } from './repository.ts';

/** Each piece is held in memory, as text. */
const PIECE_BYTES = 3 * 2 ** 20;
const MOST_INCOMING_BYTES = 2 ** 31;

/** Git writes objects before its last checks, and a second try would find them there. So the first pass is set apart. */
const CHECK_AND_UNPACK = `
apart=$1.objects; trap 'rm -rf "$apart"' EXIT
rm -rf "$apart"; mkdir -p "$apart/info"; echo ../objects >"$apart/info/alternates"
GIT_OBJECT_DIRECTORY=$apart git unpack-objects -q --strict <"$1"
git unpack-objects -q <"$1"`;

export interface End {
  git: Git;
  path: string;
}

/** The size is the other machine's word too, so the limit is held against what arrives. */
export async function copyFile(from: End, to: End, { isTrusted }: { isTrusted: boolean }): Promise<void> {
  const read = 'dd if="$1" bs="$2" skip="$3" count=1 2>/dev/null | base64';
  const write = 'umask 077; mkdir -p "${1%/*}"; [ "$2" != 0 ] || : >"$1"; base64 --decode >>"$1"';
  const size = Number(await from.git.script(`measure ${from.path}`, 'wc -c <"$1"', [from.path]));
  let copied = 0;
  for (let index = 0; index === 0 || copied < size; index++) {
    if (!isTrusted && Math.max(size, copied) > MOST_INCOMING_BYTES)
      throw resourceError(
        `${from.path} is over 2 GiB, which is the most that Muster takes from another machine. Remove what is not needed there, and try again.`,
      );
    const piece = await from.git.script(`read ${from.path}`, read, [from.path, String(PIECE_BYTES), String(index)]);
    const bytes = Buffer.from(piece, 'base64').length;
    if (bytes === 0 && size > 0) throw resourceError(`${from.path} could not be read to its end.`);
    await to.git.script(`write ${to.path}`, write, [to.path, String(index)], piece);
    copied += bytes;
  }
}

export function requireObjectId(id: string): string {
  if (/^([\da-f]{40}|[\da-f]{64})$/.test(id)) return id;
  throw securityError(`Another machine gave ${JSON.stringify(id.slice(0, 80))} for the id of a commit.`);
}

/** With all that they lead to, which a transfer that was cut short may have left out. */
const hasWhole = async (git: Git, commits: readonly string[]): Promise<boolean> =>
  (await git.attempt(['rev-list', '--quiet', '--objects', ...commits, '--not', '--all', '--'])).code === 0;

interface Transfer {
  commits: readonly string[];
  /** The receiver's refs whose history need not travel. The sender learns of no other. */
  known: readonly string[];
  /** A commit that the sender takes the receiver to have. */
  alsoKnown?: string | undefined;
  /** Otherwise git checks every object, and refuses one that could do harm in a checkout. */
  isTrusted: boolean;
}

/** It moves no ref. Call it in the clone's remote queue. */
export async function transfer(from: Repository, to: Repository, { commits, known, alsoKnown, isTrusted }: Transfer) {
  const wanted = commits.map(requireObjectId);
  if (wanted.length === 0 || (await hasWhole(to.git, wanted))) return;
  const tips = await to.git.run(['for-each-ref', '--format=%(objectname)', ...known]);
  const asked = [...linesOf(tips), ...(alsoKnown ? [alsoKnown] : [])].map(requireObjectId).join('\n');
  const shared = asked ? linesOf(await from.git.run(['cat-file', '--batch-check=%(objectname)'], `${asked}\n`)) : [];
  const revisions = [...wanted, ...shared.filter((line) => !line.endsWith(' missing')).map((id) => `^${id}`), ''];
  // When it is tried again, it has the same name, and so replaces what a killed daemon left.
  const name = `muster-${createHash('sha256')
    .update(JSON.stringify([from.site.stateDir, to.site.stateDir, to.commonDir, wanted]))
    .digest('hex')
    .slice(0, 16)}.pack`;
  const [source, target] = [from, to].map(({ git, commonDir }) => ({ git, path: `${commonDir}/${name}` })) as [
    End,
    End,
  ];
  try {
    const pack = 'git pack-objects --quiet --revs --thin --delta-base-offset --stdout >"$1"';
    await from.git.script('pack the commits', pack, [source.path], revisions.join('\n'));
    await copyFile(source, target, { isTrusted });
    const unpack = isTrusted ? 'git index-pack --stdin --fix-thin <"$1"' : CHECK_AND_UNPACK;
    await to.git.script('take in the commits', unpack, [target.path]);
  } finally {
    await Promise.all([source, target].map(({ git, path }) => git.site.host.remove(path)));
  }
  if (!(await hasWhole(to.git, wanted))) throw securityError('Another machine sent only a part of its commits.');
}
