# Claude Code starts this monitor in every session, and gives the model a turn for each line and also for its exit.
# So it waits, silent and without Node, until a hook marks this Claude Code as one that has called a Muster tool.

marks=$HOME/.muster-builds/leads
mark=$marks/$CLAUDE_PID

if [ "$1" = mark ]; then
  # A hook that fails would put an error beside every call.
  exec >/dev/null 2>&1
  for old in "$marks"/*; do kill -0 "${old##*/}" || rm -f "$old"; done
  mkdir -p "$marks" && touch "$mark"
  exit 0
fi

until [ -f "$mark" ]; do
  kill -0 "$PPID" 2>/dev/null || exit 0
  sleep 2
done
exec /bin/sh "${0%/*}/../app/muster" monitor
