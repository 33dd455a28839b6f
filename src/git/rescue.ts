import { join } from 'node:path/posix';
import { counted } from '../core/text.ts';
import { gitIn } from './environment.ts';
import type { Git, GitSite } from './git.ts';
import { asideFolder } from './leftovers.ts';
import { named } from './phrases.ts';
import { readIndex, withSnapshot } from './snapshot.ts';
import { filledAmong, gitInSubmodule, repositoriesWithWork } from './submodules.ts';
import type { Work } from './work.ts';

const REPLACEABLE_FOLDERS = `node_modules bower_components .pnpm-store .venv venv .tox .nox __pycache__ .pytest_cache
  .mypy_cache .ruff_cache .cache .parcel-cache .turbo .next .nuxt .svelte-kit .gradle .terraform Pods target`.split(
  /\s+/,
);

// A submodule's history lies in the worktree's git folder, which is about to go, so it moves into the copy.
const COPY_REPOSITORY = `
umask 077; draft=$2.muster-copy
mkdir -p "\${2%/*}"; rm -rf "$draft"; cp -RPp "$1" "$draft"
cd "$draft"
find . -name .git -type f -exec /bin/sh -ec '
  source=$1 own=$2; shift 2
  for link; do
    history=$(cd "$source/\${link%/.git}" && cd -P "$(sed "s/^gitdir: //" .git)" && exec pwd -P) || continue
    case $history in "$own"/*) ;; *) continue ;; esac
    rm "$link"; cp -RPp "$history" "$link"
    config=$PWD/$link/config
    if [ ! -L "$config" ]; then (cd / && git config --file "$config" --unset core.worktree) || :; fi
  done' sh "$1" "$3" {} +
cd /; rm -rf "$2"; mv "$draft" "$2"`;

const COPY_IF_THERE = `
if [ -d "$1" ] && [ ! -L "$1" ]; then umask 077; mkdir -p "$2"; cp -RPpf "$1/." "$2"; printf y; fi`;

// Older versions of touch know only -t, which rounds down to the second and so keeps too much rather than too little.
const PRINT_NEWER = `
stamp=$(mktemp); trap 'rm -f "$stamp"' EXIT
touch -d "$SINCE" "$stamp" 2>/dev/null || TZ=UTC0 touch -t "$SINCE_SECOND" "$stamp"
find "$@" -type d \\( ${REPLACEABLE_FOLDERS.map((name) => `-name ${name}`).join(' -o ')} \\) -prune -o \\
  \\( -type f -o -type l \\) -newer "$stamp" -print0`;

const COPY_FILES = `
umask 077
for path; do mkdir -p "$TARGET/\${path%/*}"; rm -f "$TARGET/$path"; cp -Pp "$path" "$TARGET/$path"; done`;

/** False if there is no such folder. */
export async function copyFolder(site: GitSite, from: string, to: string): Promise<boolean> {
  return (await gitIn(site, '/').script(`save ${from} in ${to}`, COPY_IF_THERE, [from, to])) !== '';
}

async function ignoredEntries(git: Git, copied: readonly string[]): Promise<string[]> {
  const entries = await git.fields(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  for (const { path } of await filledAmong(git, (await readIndex(git)).gitlinks)) {
    if (git.site.hardened || copied.includes(path)) continue;
    entries.push(...(await ignoredEntries(gitInSubmodule(git, path), [])).map((entry) => join(path, entry)));
  }
  return entries;
}

async function changedSince(git: Git, entries: readonly string[], time: number): Promise<string[]> {
  const since = new Date(time).toISOString();
  const finder = git.with({
    SINCE: since,
    SINCE_SECOND: since.slice(0, 19).replaceAll(/[-T]/g, '').replace(':', '').replace(':', '.'),
  });
  const starts = entries.map((entry) => `./${entry.replace(/\/$/, '')}`);
  const found = await finder.scriptOver('look for changed files', PRINT_NEWER, starts);
  return [...new Set(found)].map((path) => path.slice('./'.length));
}

/** Copies what no branch can hold to `rescueDir`. Returns a sentence for each thing kept. */
export async function rescueFiles(work: Work, rescueDir: string, readyAt: number): Promise<string[]> {
  const { repository, worktree, files, place } = work;
  const { site } = repository;
  if (!files) {
    const target = join(rescueDir, 'submodules');
    const copied = place.gitDir && (await copyFolder(site, join(place.gitDir, 'modules'), target));
    return copied ? [`The history of the submodules is kept in ${target}.`] : [];
  }
  const { checkout, snapshot } = files;
  const aside = join(rescueDir, 'set-aside');
  const kept = (await copyFolder(site, asideFolder(checkout.gitDir), aside))
    ? [`The files that were set aside from its worktree are kept in ${aside}.`]
    : [];
  const repositories = await repositoriesWithWork(work);
  for (const path of repositories) {
    const target = join(rescueDir, path);
    const args = [join(worktree.path, path), target, checkout.gitDir];
    await gitIn(site, '/').script(`save ${path} in ${target}`, COPY_REPOSITORY, args);
    kept.push(`The repository ${path} is kept in ${target}.`);
  }
  const entries = await withSnapshot(checkout, worktree, (_, git) => ignoredEntries(git, repositories));
  const changed = (await changedSince(checkout.git, entries, readyAt)).filter(
    (path) =>
      !checkout.git.site.isLitter(path) && !snapshot.placeholders.includes(path) && !/(^|\/)node_modules$/.test(path),
  );
  if (changed.length === 0) return kept;
  const paths = changed.map((path) => `./${path}`);
  await checkout.git.with({ TARGET: rescueDir }).scriptOver(`save ignored files in ${rescueDir}`, COPY_FILES, paths);
  return [...kept, `${rescueDir} keeps ${counted(changed.length, 'changed ignored file')}: ${named(changed)}.`];
}
