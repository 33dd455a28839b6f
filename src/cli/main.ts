#!/usr/bin/env node
// Claude Desktop starts this often, so the MCP server does not wait for the command line's code to load.
const words = process.argv.slice(2).join(' ');
if (words === 'mcp' || words === 'mcp --brief') {
  (await import('../mcp/server.ts')).serveMcp({ brief: words !== 'mcp' });
} else {
  await (await import('./program.ts')).runProgram();
}
