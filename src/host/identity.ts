// macOS gives Automation and protected folders to the program that it holds responsible for a process, and a child
// inherits that from its parent. Under a terminal it is the terminal. Claude Desktop disclaims its servers, so
// there it is the node that runs `muster mcp`, and never Claude.

/** Set for the daemon by whatever starts it. It passes on to tmux and agents, as the responsibility does. */
export const IDENTITY_VARIABLE = 'MUSTER_IDENTITY';

export interface Identity {
  kind: 'terminal' | 'node';
  /** The terminal's name, or node's real path. */
  name: string;
}

/** Worked out from how the process was started: macOS has no public way to ask. */
export function identityOf(env: NodeJS.ProcessEnv = process.env): Identity {
  const [, kind, name] = /^(terminal|node):(.+)$/.exec(env[IDENTITY_VARIABLE] ?? '') ?? [];
  if (name) return { kind: kind === 'node' ? 'node' : 'terminal', name };
  const terminal = env.TERM && (env.__CFBundleIdentifier || env.TERM_PROGRAM || env.TERM);
  return terminal ? { kind: 'terminal', name: terminal } : { kind: 'node', name: process.execPath };
}

export const identityVariable = ({ kind, name }: Identity) => ({ [IDENTITY_VARIABLE]: `${kind}:${name}` });

/** What to look for in System Settings. */
export function responsibleProgram({ kind, name }: Identity = identityOf()): string {
  return kind === 'node' ? `node (${name})` : `the terminal that started Muster's daemon (${name})`;
}
