# An MCP server whose one tool says why Muster cannot start. A server that exits shows only as "disconnected",
# and its standard error goes to a log that few users find.

problem=$(printf '%s' "$1" | tr -d '\000-\037' | sed 's/["\\]/\\&/g')
ID='"id" *: *("[^"]*"|-?[0-9]+)'

field() { printf '%s\n' "$line" | grep -Eo "$1" | head -n 1 | sed 's/^[^:]*: *//'; }
reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }

while IFS= read -r line; do
  id=$(field "$ID")
  [ -n "$id" ] || continue
  case $(field '"method" *: *"[^"]*"') in
    '"initialize"')
      version=$(field '"protocolVersion" *: *"[^"]*"')
      reply '"result":{"protocolVersion":'"$version"',"capabilities":{"tools":{}},"serverInfo":{"name":"muster","version":"0"},"instructions":"'"$problem"'"}' ;;
    '"tools/list"')
      reply '"result":{"tools":[{"name":"muster_cannot_start","description":"Tell the user this if they ask for Muster or its agents. '"$problem"'","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}' ;;
    '"tools/call"') reply '"result":{"isError":true,"content":[{"type":"text","text":"'"$problem"'"}]}' ;;
    '"ping"') reply '"result":{}' ;;
    *) reply '"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
done
