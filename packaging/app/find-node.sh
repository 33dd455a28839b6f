# find_node sets `node` to a Node of at least `least_node`, or else says in `problem` what is missing.

LOGIN_SHELL_SECONDS=5
SYSTEM_FOLDERS=/opt/homebrew/bin:/usr/local/bin:/opt/local/bin:/home/linuxbrew/.linuxbrew/bin:/usr/bin:/snap/bin
# Old syntax, so that any Node can answer. It gives its own path, because a shim's choice depends on the folder.
PROBE='
  var has = process.versions.node.split("."), needs = process.argv[1].split(".");
  (has[0] - needs[0] || has[1] - needs[1]) >= 0 ? process.execPath : process.version'

try_nodes() {
  for candidate; do
    [ -x "$candidate" ] || continue
    node=$("$candidate" -p "$PROBE" "$least_node" </dev/null 2>/dev/null)
    case $node in
      /*) return 0 ;;
      v[0-9]*) too_old=${too_old:-"$candidate is $node"} ;;
    esac
  done
  return 1
}

try_folders() {
  folders=$1:
  while [ -n "$folders" ]; do
    # A relative folder would run a program of whichever project is open.
    case $folders in /*) try_nodes "${folders%%:*}/node" && return ;; esac
    folders=${folders#*:}
  done
  return 1
}

try_version_managers() {
  data=${XDG_DATA_HOME:-$HOME/.local/share}
  for fnm in "${FNM_DIR:-$data/fnm}" "$HOME/Library/Application Support/fnm" "$HOME/.fnm"; do
    try_nodes "$fnm/aliases/default/bin/node" "$fnm"/node-versions/*/installation/bin/node && return
  done
  try_nodes \
    "${NVM_DIR:-$HOME/.nvm}"/versions/node/*/bin/node \
    "${VOLTA_HOME:-$HOME/.volta}"/tools/image/node/*/bin/node \
    "${MISE_DATA_DIR:-$data/mise}"/installs/node/*/bin/node \
    "${ASDF_DATA_DIR:-$HOME/.asdf}"/installs/nodejs/*/bin/node \
    "${NODENV_ROOT:-$HOME/.nodenv}"/versions/*/bin/node \
    "${HOMEBREW_PREFIX:-/opt/homebrew}"/opt/node@*/bin/node \
    "${HOMEBREW_PREFIX:-/usr/local}"/opt/node@*/bin/node
}

try_login_shell() {
  answer=$(mktemp) || return
  # An interactive shell would take a terminal away from the program that is using it.
  if (: </dev/tty) 2>/dev/null; then mode=-l; else mode=-il; fi
  # The answer goes to a file, past whatever the rc files print or leave running.
  MUSTER_READING_ENVIRONMENT=1 MUSTER_ANSWER=$answer "${SHELL:-/bin/sh}" "$mode" \
    -c 'node -p process.execPath >"$MUSTER_ANSWER"' </dev/null >/dev/null 2>&1 &
  shell=$!
  tenths=$((LOGIN_SHELL_SECONDS * 10))
  while kill -0 "$shell" 2>/dev/null; do
    tenths=$((tenths - 1))
    if [ "$tenths" -lt 0 ]; then kill -9 "$shell"; break; fi
    sleep 0.1
  done
  found=$(tail -n 1 "$answer")
  rm -f "$answer"
  try_nodes "$found"
}

find_node() {
  too_old=
  try_folders "$given_path:${MUSTER_NODE_FOLDERS-$SYSTEM_FOLDERS}" || try_version_managers || try_login_shell 2>/dev/null && return
  problem="Muster cannot start: it needs Node $least_node or later, and ${too_old:-no Node was found}."
  problem="$problem Install Node from https://nodejs.org or with \`brew install node\`, then quit Claude and open it again."
  return 1
}
