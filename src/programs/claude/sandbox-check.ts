import { join } from 'node:path';
import { firstExecutable } from '../../host/files.ts';
import { complaintOf, type Environment, type Host } from '../../host/host.ts';
import { foldersOf } from '../../host/login-environment.ts';

const TRIAL = ['--unshare-all', '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', '/bin/sh', '-c', ':'];

/** Why Claude Code's sandbox cannot work in this environment, with the fix. Null if it can. */
export async function whySandboxFails(host: Host, env: Environment): Promise<string | null> {
  const find = (name: string) =>
    firstExecutable(
      host,
      foldersOf(env.PATH).map((folder) => join(folder, name)),
    );
  const [seatbelt, bwrap, socat] = await Promise.all([
    firstExecutable(host, ['/usr/bin/sandbox-exec']),
    find('bwrap'),
    find('socat'),
  ]);
  if (seatbelt) return null;
  if (!bwrap || !socat) {
    const missing = [...(bwrap ? [] : ['bubblewrap']), ...(socat ? [] : ['socat'])];
    return `The sandbox needs ${missing.join(' and ')}. Run \`sudo apt install ${missing.join(' ')}\`.`;
  }
  // Claude Code would start with a bubblewrap that cannot run, and then fail every command.
  const trial = await host.run([bwrap, ...TRIAL], { env });
  if (trial.code === 0) return null;
  return (
    `bubblewrap cannot make a sandbox here (${complaintOf(trial)}). Let it create user namespaces, ` +
    'which AppArmor or a container may forbid: see code.claude.com/docs/en/sandboxing.'
  );
}
