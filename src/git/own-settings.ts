// All worktrees share one configuration and one hooks folder, and installers such as husky, lefthook and pre-commit
// write to them. For the time of such a command, its worktree is given a git folder that has copies of those two and
// links to everything else.
import { shellLine } from '../host/shell-words.ts';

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
// The stand-in stays afterwards, since a build tool may have noted its path.
const SCRIPT = `
own=$(git rev-parse --absolute-git-dir) || exit
case $own in */worktrees/*) ;; *) echo "$PWD is not a linked worktree" >&2; exit 1 ;; esac
shared=\${own%/worktrees/*} copy=$own/muster-settings bin=$own/muster-bin
point() { echo "$1" >"$own/commondir.new" && mv -f "$own/commondir.new" "$own/commondir"; }
(
  set -e
  point ../..
  rm -rf "$copy" "$bin"; mkdir "$copy" "$copy/hooks" "$bin"
  for entry in "$shared"/* "$shared/packed-refs" "$shared/shallow"; do
    name=\${entry##*/}
    case $name in config | hooks | *.lock) continue ;; esac
    [ -L "$copy/$name" ] || ln -s "$entry" "$copy/$name"
  done
  for hook in "$shared"/hooks/*; do
    case $hook in *.sample) ;; *) [ ! -e "$hook" ] || cp -RLp "$hook" "$copy/hooks" ;; esac
  done
  { cat "$shared/config"; printf '\\n[gc]\\nauto = 0\\n[maintenance]\\nauto = false\\n'; } >"$copy/config"
  ln -s "$(command -v git)" "$bin/real-git"; printf %s "$2" >"$bin/git"; chmod +x "$bin/git"
  point muster-settings
)
[ $? = 0 ] || exit 1
PATH=$bin:$PATH /bin/sh -c "$1"
code=$?
point ../.. || exit
rm -rf "$copy"
exit $code`;

/** A shell command that runs `command`, in a linked worktree, without its changing the user's git settings or hooks. */
export const withOwnSettings = (command: string): string =>
  `exec ${shellLine(['/bin/sh', '-c', SCRIPT, 'sh', command, GIT_STAND_IN])}`;
