// What Muster is about to write to a checkout. The records are in the state folder, where a confined agent cannot
// forge one.
import { createHash } from 'node:crypto';
import { join } from 'node:path/posix';
import { gitIn } from './environment.ts';
import { type GitSite, linesOf } from './git.ts';

export interface UpdateRecord {
  /** The checkout that is written to. */
  path: string;
  gitDir: string;
  /** The path of the agent's worktree for whose sake it is written. */
  author: string;
  /** The lock files that git takes to move the checkout's branch. */
  refLocks: string[];
  /** Null until a file may have been touched. */
  change: {
    /** The checkout's commit, and the trees between which its files move. */
    head: string;
    from: string;
    to: string;
    /** Paths that were as they should become already. */
    spared: string[];
  } | null;
}

const folderOf = ({ stateDir }: GitSite): string => join(stateDir, 'checkout-updates');

export const recordPath = (site: GitSite, { gitDir }: UpdateRecord): string =>
  join(folderOf(site), `${createHash('sha256').update(gitDir).digest('hex').slice(0, 16)}.json`);

/** Resolves once the record would outlast a power cut. */
export async function saveRecord(site: GitSite, record: UpdateRecord): Promise<void> {
  const script = `
    umask 077; mkdir -p "\${1%/*}"
    cat >"$1.draft"; sync "$1.draft"; mv -f "$1.draft" "$1"; sync "\${1%/*}"`;
  const text = `${JSON.stringify(record)}\n`;
  await gitIn(site, '/').script(`record the update of ${record.path}`, script, [recordPath(site, record)], text);
}

export async function readRecords(site: GitSite): Promise<UpdateRecord[]> {
  // Another repository's update may end between the listing and the reading.
  const script = 'for record in "$1"/*.json; do [ ! -f "$record" ] || cat "$record" || [ ! -e "$record" ]; done';
  const text = await gitIn(site, '/').script('read the records of updates', script, [folderOf(site)]);
  return linesOf(text).map((line) => JSON.parse(line) as UpdateRecord);
}

/** Muster's lock on an index is a link with this target, so it is never taken for the lock of someone's git. */
export const OUR_LOCK = 'held-by-muster';

export async function releaseIndex(site: GitSite, { path, gitDir }: UpdateRecord): Promise<void> {
  const script = `
    if [ "$(readlink "$1/index.lock" || :)" = ${OUR_LOCK} ]; then rm -f "$1/index.lock"; fi
    rm -f "$2" "$2.lock"`;
  await gitIn(site, '/').script(`unlock ${path}`, script, [gitDir, privateIndex(gitDir)]);
}

export const privateIndex = (gitDir: string): string => `${gitDir}/muster-update-index`;

// Git holds such a lock for an instant. One that is no older than the record and stays is the dead git's.
const REMOVE_STALE_LOCKS = `
record=$1; shift
stale() { [ -e "$1" ] && [ ! "$record" -nt "$1" ] && [ ! -e "\${1%.lock}.new" ] && ls -i "$1"; }
first=$(for lock; do stale "$lock" || :; done)
[ -n "$first" ] || exit 0
sleep 2
for lock; do if now=$(stale "$lock"); then case $first in *"$now"*) rm -f "$lock" ;; esac; fi; done`;

/** After a power cut, the locks of the git that was moving the branch would stop every later commit. */
export async function releaseRefs(site: GitSite, record: UpdateRecord): Promise<void> {
  const args = [recordPath(site, record), ...record.refLocks];
  await gitIn(site, '/').script(`unlock ${record.path}`, REMOVE_STALE_LOCKS, args);
}
