import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { endOf, showControls } from '../core/text.ts';
import { withOwnSettings } from '../git/own-settings.ts';
import { descriptorMark, findMarkedByDescriptor } from '../host/descriptor-mark.ts';
import type { Machine } from '../host/machine.ts';
import { endTrees, findMarked } from '../host/processes.ts';
import type { CheckOrder, CheckResult } from '../ports/place.ts';

const CHECK_TIMEOUT_MS = 30 * 60_000;
const GRACE_MS = 1000;
const LOG_CHARACTERS = 8_000_000;
/** Not the agent's own mark: a check goes on if its agent crashes or is parked. */
const CHECK_MARK = 'MUSTER_CHECK_OF';

const plain = (output: string): string => showControls(stripVTControlCharacters(output));

const markFile = ({ stateDir }: Machine, id: CheckOrder['owner']): string => join(stateDir, 'checks', `${id}.sh`);

export async function runCheck(machine: Machine, order: CheckOrder): Promise<CheckResult> {
  const { owner, folder, checkout } = order;
  const { host } = machine;
  const env = { ...order.env, [CHECK_MARK]: owner };
  const commands = { setup_command: checkout?.setupCommand, check_command: order.checkCommand };
  await endChecks(machine, owner);
  const mark = markFile(machine, owner);
  await host.writeFiles({ [mark]: descriptorMark(mark) });
  const onOutput = (text: string) => order.onOutput?.(plain(text));
  let log = '';
  try {
    for (const [name, command] of Object.entries(commands)) {
      if (!command) continue;
      const script = `${descriptorMark(mark)}exec /bin/sh -c "$1" 2>&1`;
      const argv = ['/bin/sh', '-c', script, 'sh', checkout ? withOwnSettings(command) : command];
      const options = { cwd: folder, env, timeoutMs: CHECK_TIMEOUT_MS, keepAwake: true, onOutput };
      const { code, stdout, stderr, timedOut } = await host.run(argv, options);
      log = plain(endOf(stdout + stderr, LOG_CHARACTERS)).trimEnd();
      const inSetup = name === 'setup_command';
      if (code === 0 && inSetup) await checkout?.afterSetup();
      if (code === 0) continue;
      const verdict = timedOut ? `did not end within ${CHECK_TIMEOUT_MS / 60_000} minutes` : `exited with code ${code}`;
      return { passed: false, log: `${log}\n(${name} ${verdict})`.trimStart(), inSetup };
    }
    return { passed: true, log };
  } finally {
    await endChecks(machine, owner);
  }
}

export async function endChecks(machine: Machine, id: CheckOrder['owner']): Promise<void> {
  const { host } = machine;
  const mark = markFile(machine, id);
  const marked = await Promise.all([findMarked(host, CHECK_MARK, id), findMarkedByDescriptor(host, mark)]);
  await endTrees(host, marked.flat(), GRACE_MS);
  await host.remove(mark);
}
