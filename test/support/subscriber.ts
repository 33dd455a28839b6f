import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from './files.ts';

/** Runs the program that follows it in a network namespace of its own. Debian keeps `ip` in sbin too. */
export const LOOPBACK_ONLY = [
  'unshare',
  '--map-root-user',
  '--net',
  'sh',
  '-c',
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  'sh',
];

const INTERFACES = '/proc/self/net/dev';
const DAY_MS = 86_400_000;

export const namesOfInterfaces = (table) => [...table.matchAll(/^\s*(\S+):/gm)].map(([, name]) => name);

/** A Claude Code with a login also calls Anthropic's own servers, and a made-up one must never get there. */
export function refuseUnlessIsolated() {
  const names = existsSync(INTERFACES) ? namesOfInterfaces(readFileSync(INTERFACES, 'utf8')) : [];
  if (names.join() !== 'lo') throw new Error('A made-up login is only for a process that has nothing but loopback.');
}

/** Gives a throwaway user a made-up subscription in place of their token. */
export async function subscribe(user) {
  refuseUnlessIsolated();
  delete user.settings.agent_env.ANTHROPIC_AUTH_TOKEN;
  const claudeAiOauth = {
    subscriptionType: 'max',
    scopes: ['user:inference', 'user:profile'],
    accessToken: 'made-up',
    refreshToken: 'made-up',
    expiresAt: Date.now() + DAY_MS,
  };
  writeFile(join(user.home, '.claude/.credentials.json'), JSON.stringify({ claudeAiOauth }));
  await user.setClaudeState({
    oauthAccount: {
      accountUuid: crypto.randomUUID(),
      organizationUuid: crypto.randomUUID(),
      emailAddress: 'subscriber@example.com',
      billingType: 'stripe_subscription',
    },
  });
}
