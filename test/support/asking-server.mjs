// An MCP server whose one tool puts its arguments to the user as an elicitation, and returns what they said.
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const TOOL = { name: 'ask', description: 'Asks the user', inputSchema: { type: 'object', additionalProperties: true } };

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === 'initialize') {
    const serverInfo = { name: 'shop', version: '1.0.0' };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === 'tools/list') {
    send({ id, result: { tools: [TOOL] } });
  } else if (method === 'tools/call') {
    send({ id: `for ${id}`, method: 'elicitation/create', params: params.arguments });
  } else if (!method) {
    send({
      id: Number(id.slice('for '.length)),
      result: { content: [{ type: 'text', text: JSON.stringify(result) }] },
    });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: 'No such method' } });
  }
}
