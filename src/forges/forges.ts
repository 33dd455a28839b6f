import { validationError } from '../core/errors.ts';
import type { ForgeAddress } from '../core/forge/remote.ts';
import type { Machine } from '../host/machine.ts';
import type { Forge, Forges } from '../ports/forge.ts';
import type { SettingsSource } from '../ports/settings.ts';
import type { ForgeEntry, Settings } from '../settings/settings.ts';
import type { Server, TimeLimits } from './server.ts';

const TIME_LIMITS: TimeLimits = { requestMs: 30_000, tokenMs: 30_000 };

const GITHUB_COM = /^(www\.|ssh\.)?github\.com$/;
const GITHUB_COM_ENTRY: ForgeEntry = {
  type: 'github',
  api_url: 'https://api.github.com',
  // Without the host name, GH_HOST could make it print the token of another server.
  token_command: ['gh', 'auth', 'token', '--hostname', 'github.com'],
};

export function forgesOn(machine: Machine, settings: SettingsSource, limits = TIME_LIMITS): Forges {
  const connected = new Map<string, { version: string; forges: Promise<Forges> }>();

  async function forgeAt(address: ForgeAddress): Promise<Forge> {
    // If the file is broken, that is the likelier reason for a missing entry, and `current` says so.
    const server = serverFor(address.host, settings.lastGood()) ?? requireServer(address.host, settings.current());
    const version = JSON.stringify(server);
    let known = connected.get(server.host);
    if (known?.version !== version) {
      known = { version, forges: import('./connect.ts').then(({ connect }) => connect(machine, server, limits)) };
      connected.set(server.host, known);
    }
    return (await known.forges)(address);
  }

  return (address) => ({
    verify: async () => (await forgeAt(address)).verify(),
    openPull: async (order) => (await forgeAt(address)).openPull(order),
    readPull: async (number) => (await forgeAt(address)).readPull(number),
    mergePull: async (number, order) => (await forgeAt(address)).mergePull(number, order),
    listIssues: async (which) => (await forgeAt(address)).listIssues(which),
  });
}

export function serverFor(hostAndPort: string, { forges }: Pick<Settings, 'forges'>): Server | null {
  const entries = new Map(Object.entries(forges).map(([host, entry]) => [host.toLowerCase(), entry]));
  const full = hostAndPort.toLowerCase();
  const bare = full.replace(/:\d+$/, '');
  const isGitHubCom = GITHUB_COM.test(bare);
  for (const host of [full, bare, ...(isGitHubCom ? ['github.com'] : [])]) {
    const entry = entries.get(host);
    if (entry) return { ...entry, host, isBuiltIn: false };
  }
  return isGitHubCom ? { ...GITHUB_COM_ENTRY, host: 'github.com', isBuiltIn: true } : null;
}

function requireServer(host: string, settings: Settings): Server {
  const server = serverFor(host, settings);
  if (server) return server;
  const known = new Set(['github.com', ...Object.keys(settings.forges)]);
  throw validationError(
    `Muster knows no forge at ${host}, only at ${[...known].join(', ')}. Add it to forges in config.json, such as ` +
      `"${host}": {"type": "gitea", "api_url": "https://${host}/api/v1", "token_command": "cat ~/.forge-token"}. ` +
      'For GitHub Enterprise Server, the type is "github" and the URL ends in /api/v3.',
  );
}
