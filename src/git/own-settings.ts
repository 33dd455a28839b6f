// All worktrees share one configuration and one hooks folder, and installers such as husky, lefthook and pre-commit
// write to them. For the time of such a command, its worktree is given a git folder that has copies of those two and
// links to everything else.
import { shellLine } from '../core/shell-words.ts';

// Set-up scripts ask git where the main checkout is, to copy files from it, and must get the true answer.
// A hook installer that asks the same wants the hooks folder, and gets the copy.
const GIT_STAND_IN = `#!/bin/sh
bin=\${0%/*}; own=\${bin%/*}; git=$(readlink "$bin/real-git")
asks_for_main() {
  while [ "$1" = -C ]; do cd "$2" 2>/dev/null || return; shift 2; done
  case $* in 'worktree list'* | rev-parse*--git-common-dir*) ;; *) return 1 ;; esac
  [ "$("$git" rev-parse --absolute-git-dir 2>/dev/null)" = "$own" ] || return
  case $(ps -o comm= -p $PPID) in *sh) return ;; esac
  case $(ps -o command= -p $PPID) in *pre[-_]commit* | *husky* | *overcommit*) return 1 ;; esac
}
if (asks_for_main "$@"); then export GIT_COMMON_DIR="\${own%/worktrees/*}"; fi
exec "$git" "$@"
`;

// `packed-refs` and `shallow` are linked even if they do not exist yet, or git would write them into the copy.
// A hook that still ends up leading into the worktree is put back. If another set-up has replaced it just then, the
// original is the one which that set-up saved.
// The stand-in stays afterwards, since a build tool may have noted its path.
const SCRIPT = `
own=$(git rev-parse --absolute-git-dir) || exit
case $own in */worktrees/*) ;; *) echo "$PWD is not a linked worktree" >&2; exit 1 ;; esac
shared=\${own%/worktrees/*} copy=$own/muster-settings bin=$own/muster-bin
top=$(git rev-parse --show-toplevel) || exit
saved=$own/muster-hooks
leads_to() { if [ -L "$2" ]; then readlink "$2"; else cat "$2"; fi 2>/dev/null | grep -qF -e "$1"; }
filters() { git config --name-only --get-regexp '^filter[.].*[.](clean|process)$' || :; }
point() { echo "$1" >"$own/commondir.new" && mv -f "$own/commondir.new" "$own/commondir"; }
(
  set -e
  point ../..
  rm -rf "$copy" "$bin" "$saved"; mkdir "$copy" "$copy/hooks" "$bin" "$saved"
  for entry in "$shared"/* "$shared/packed-refs" "$shared/shallow"; do
    name=\${entry##*/}
    case $name in config | hooks | *.lock) continue ;; esac
    [ -L "$copy/$name" ] || ln -s "$entry" "$copy/$name"
  done
  for hook in "$shared"/hooks/*; do
    case $hook in *.sample) continue ;; esac
    [ ! -e "$hook" ] || cp -RLp "$hook" "$copy/hooks"
    for original in "$hook" "$shared"/worktrees/*/muster-hooks/"\${hook##*/}"; do
      if { [ -e "$original" ] || [ -L "$original" ]; } && ! leads_to "\${top%/*}/" "$original"; then cp -RPp "$original" "$saved"; break; fi
    done
  done
  { cat "$shared/config"; printf '\\n[gc]\\nauto = 0\\n[maintenance]\\nauto = false\\n'; } >"$copy/config"
  ln -s "$(command -v git)" "$bin/real-git"; printf %s "$2" >"$bin/git"; chmod +x "$bin/git"
  point muster-settings
)
[ $? = 0 ] || exit 1
known=$(filters)
PATH=$bin:$PATH /bin/sh -c "$1"
code=$?
added=$(filters | grep -vxF -e "\${known:-none}")
point ../.. || exit
for hook in "$shared"/hooks/*; do
  case $hook in *.sample) continue ;; esac
  if leads_to "$top/" "$hook"; then
    rm -f "$hook" && original=$saved/\${hook##*/} || exit
    if [ -e "$original" ] || [ -L "$original" ]; then cp -RPp "$original" "$hook" || exit; fi
  fi
done
if [ -n "$3" ] && [ -n "$added" ]; then
  echo "It sets up a git filter that your own checkout lacks ($added), without which files here would be merged in the wrong form. Run it once in your checkout." >&2
  code=1
fi
rm -rf "$copy"
exit $code`;

/**
 * A shell command that runs `command`, in a linked worktree, without its changing the user's git settings or hooks.
 * With `isMerged`, that worktree's files will be merged, so they must not depend on a filter that is then dropped.
 */
export const withOwnSettings = (command: string, { isMerged = false } = {}): string =>
  `exec ${shellLine(['/bin/sh', '-c', SCRIPT, 'sh', command, GIT_STAND_IN, isMerged ? 'y' : ''])}`;
