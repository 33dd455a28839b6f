#!/usr/bin/env node
// Claude Desktop starts this often, so the MCP server does not wait for the command line's code to load.
if (process.argv.length === 3 && process.argv[2] === 'mcp') {
  (await import('../mcp/server.ts')).serveMcp();
} else {
  await (await import('./program.ts')).runProgram();
}
