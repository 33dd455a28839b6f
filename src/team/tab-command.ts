import { join } from 'node:path';
import type { Agent } from '../domain/agent.ts';
import type { AgentId } from '../domain/names.ts';
import type { Machine } from '../host/machine.ts';
import { exportLines, shellLine } from '../host/shell-words.ts';

const SSH_FAILED = 255;

export const tabScriptOf = ({ stateDir }: Machine, id: AgentId): string => join(stateDir, 'tabs', `${id}.sh`);

/** For another host a tab runs a script: iTerm2 cannot pass on ssh's quoting, and the tab should outlast a lost link. */
export async function tabCommand(local: Machine, { id, name, host }: Agent, attach: string[]): Promise<string[]> {
  if (host === null) return attach;
  const path = tabScriptOf(local, id);
  const { PATH = '', SSH_AUTH_SOCK } = (await local.login({ maxAgeMs: Infinity })).env;
  const script = [
    ...exportLines({ PATH, ...(SSH_AUTH_SOCK && { SSH_AUTH_SOCK }), TERM: 'xterm-256color' }),
    `while ${shellLine(attach)}; [ $? = ${SSH_FAILED} ] && [ -e "$0" ]; do`,
    String.raw`  printf '\033]0;%s\007%s\r\n' '${name} · unknown' 'The link to ${host} is down. Trying again.'`,
    '  sleep 2',
    'done',
    '',
  ];
  await local.host.writeFiles({ [path]: script.join('\n') });
  return ['/bin/sh', path];
}
