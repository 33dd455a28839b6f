import { join } from 'node:path';
import type { AgentId } from '../core/names.ts';
import { hostName } from '../core/placement.ts';
import { exportLines, shellLine } from '../core/shell-words.ts';
import type { Machine } from '../host/machine.ts';
import type { TabOrder } from '../ports/desktop.ts';

const SSH_FAILED = 255;

/**
 * A tab that opens can take the keyboard from someone who is typing elsewhere, and one Enter answers a dialog.
 * So it throws keys away until none has come for a second and a half.
 */
const DISCARD_TYPING = [
  "echo 'This agent is asking something. It will show once no key has been pressed for a moment.'",
  'modes=$(stty -g) && stty -icanon -echo min 0 time 15 && cat >/dev/null && stty "$modes"',
];

export const tabScriptOf = ({ stateDir }: Machine, id: AgentId): string => join(stateDir, 'tabs', `${id}.sh`);

/** For another host a tab runs a script: iTerm2 cannot pass on ssh's quoting, and the tab should outlast a lost link. */
export async function tabCommand(
  local: Machine,
  agent: TabOrder['agent'],
  attach: string[],
  isAsking: boolean,
): Promise<string[]> {
  if (agent.host === null && !isAsking) return attach;
  const path = tabScriptOf(local, agent.id);
  const show = agent.host === null ? [`exec ${shellLine(attach)}`] : await reconnecting(local, agent, attach);
  await local.host.writeFiles({ [path]: [...(isAsking ? DISCARD_TYPING : []), ...show, ''].join('\n') });
  return ['/bin/sh', path];
}

async function reconnecting(local: Machine, { name, host }: TabOrder['agent'], attach: string[]): Promise<string[]> {
  const { PATH = '', SSH_AUTH_SOCK } = (await local.login({ maxAgeMs: Infinity })).env;
  return [
    ...exportLines({ PATH, ...(SSH_AUTH_SOCK && { SSH_AUTH_SOCK }), TERM: 'xterm-256color' }),
    `while ${shellLine(attach)}; [ $? = ${SSH_FAILED} ] && [ -e "$0" ]; do`,
    String.raw`  printf '\033]0;%s\007%s\r\n' '${name} · unknown' 'The link to ${hostName(host ?? '')} is down. Trying again.'`,
    '  sleep 2',
    'done',
  ];
}
