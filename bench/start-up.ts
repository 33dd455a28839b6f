import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { MUSTER } from '../test/support/files.ts';
import { medians, timed, times } from './measure.ts';

const HANDSHAKE = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/list' },
];

export async function startUp(startRig) {
  const rig = await startRig();
  await rig.agent();
  const node = (...args) => spawn(process.execPath, args, { env: rig.env });
  const toExit = (...args) =>
    timed(async () => {
      const [code] = await once(node(...args), 'exit');
      if (code !== 0) throw new Error(`node ${args.join(' ')} exited with code ${code}`);
    });
  const toToolList = async () => {
    let server;
    const time = await timed(async () => {
      server = node(MUSTER, 'mcp');
      server.stdin.write(HANDSHAKE.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
      for await (const line of createInterface(server.stdout)) if (JSON.parse(line).result?.tools) break;
    });
    server.stdin.end();
    await once(server, 'exit');
    return time;
  };
  const [bare, mcp, status] = await medians(
    21,
    () => toExit('-e', '0'),
    toToolList,
    () => toExit(MUSTER, 'status'),
  );
  return [
    times('`muster mcp`, from start to `tools/list`', mcp, bare, 5, '`node -e 0`'),
    times('`muster status`', status, bare, 5, '`node -e 0`'),
  ];
}
