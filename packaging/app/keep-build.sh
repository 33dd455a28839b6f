# An update or a removal deletes this folder while the daemon and its watchdog still need their files.
# So keep_build copies it, once for each build, and sets `kept` to the copy, or else sets `problem`.

UNUSED_DAYS=14
builds=$HOME/.muster-builds

remove_unused_builds() {
  running=$(ps -A -ww -o args=) || return
  find "$builds" -mindepth 1 -maxdepth 1 -type d ! -name leads -mtime +"$UNUSED_DAYS" | while IFS= read -r old; do
    # Only its name is looked for, since `ps` may garble a home folder's path.
    case $running in *"/.muster-builds/${old##*/}/"*) ;; *) rm -rf "$old" ;; esac
  done
}

copy_build() {
  mkdir -p "$builds" && draft=$(mktemp -d "$builds/draft-XXXXXX") || return
  # Desktop starts a server twice at once. The rename is atomic, and fails for the second.
  cp -R "$here" "$draft/$build" && chmod +x "$draft/$build/muster" && mv "$draft/$build" "$builds/"
  rm -rf "$draft"
  ln -sf "$kept/muster" "$builds/muster"
  remove_unused_builds
}

keep_build() {
  kept=$builds/$build
  [ -d "$kept" ] || complaint=$(copy_build 2>&1 </dev/null | sed -n 1p)
  if [ -d "$kept" ]; then
    touch "$kept" 2>/dev/null
    return 0
  fi
  problem="Muster cannot start: it could not copy itself to $builds ($complaint). Mend that, then quit Claude and open it again."
  return 1
}
