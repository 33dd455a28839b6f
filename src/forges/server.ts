import type { ForgeEntry } from '../settings/settings.ts';

export interface Server extends ForgeEntry {
  /** Its key in the setting `forges`. */
  host: string;
  /** It is github.com, and the settings have no entry for it. */
  isBuiltIn: boolean;
}

export interface TimeLimits {
  requestMs: number;
  tokenMs: number;
}

export const settingOf = ({ host }: Server, key: keyof ForgeEntry): string => `forges["${host}"].${key} in config.json`;

export const checkAddress = (server: Server): string =>
  server.isBuiltIn
    ? 'Check your network and any proxy.'
    : `Check ${settingOf(server, 'api_url')}, which usually ends in ${server.type === 'gitea' ? '/api/v1' : '/api/v3'}, and any proxy on the way.`;

export const replaceToken = (server: Server): string =>
  server.isBuiltIn
    ? 'Run `gh auth login`.'
    : `Make a new token, and have ${settingOf(server, 'token_command')} print it.`;

export const tokenNeeds = ({ type }: Server): string =>
  type === 'gitea'
    ? 'The token needs the scopes write:repository and read:issue, and in an organization also read:organization and read:user'
    : 'The token needs the scope repo, or if it is fine-grained, write access to Contents and Pull requests and read access to Issues, Checks and Commit statuses';
