// A tmux of one version may be unable to attach to a server of another, and an upgrade removes the old program.
// So terminals attach through a program in the state folder, which stays at the server's version.
import { operationError } from '../core/errors.ts';
import { shellWord } from '../core/shell-words.ts';
import { complaintOf, type Environment, type Host } from './host.ts';

export interface TmuxServer {
  pid: string;
  version: string;
}

const NO_MATCH = 3;

/**
 * A copy outlasts the removal of the original. A link serves where a copy will not run or there is no room for one.
 * Linux can still read the server's own program after its file is gone. No link leads there, since ids are reused.
 */
const KEEP_CLIENT = `
kept=$1 wanted="tmux $2" installed=$3 running=/proc/$4/exe
matches() { [ "$("$1" -V 2>/dev/null)" = "$wanted" ]; }
matches "$kept" && exit
umask 077
drafts=$kept.$$
mkdir -p -- "$drafts" || exit 1
trap 'rm -rf -- "$drafts"' EXIT
try() { rm -f -- "$drafts/tmux"; "$@" "$drafts/tmux" 2>/dev/null && matches "$drafts/tmux" && mv -f -- "$drafts/tmux" "$kept"; }
try cp "$installed" || try cp "$running" || try ln -s "$(readlink "$running")" || try ln -s "$(realpath "$installed")" || exit ${NO_MATCH}`;

/** Puts a tmux of the server's version at `kept`. If there is none to be had, it gives the reason and the remedy. */
export async function keepClient(
  host: Host,
  { kept, installed, env }: { kept: string; installed: string; env: Environment },
  { pid, version }: TmuxServer,
): Promise<string | null> {
  const result = await host.run(['/bin/sh', '-c', KEEP_CLIENT, 'sh', kept, version, installed, pid], { env, cwd: '/' });
  if (result.code === 0) return null;
  if (result.code !== NO_MATCH) throw operationError(`${kept} could not be written: ${complaintOf(result)}`);
  const problem =
    `Muster's tmux server is version ${version}, and ${installed} is now another, which may be unable to attach to it. ` +
    'The agents are not affected. To see them in tabs again, stop every agent and then resume them, which starts a new server.';
  // Some pairs of versions do work together, so the installed one is still tried.
  const script = [
    '#!/bin/sh',
    `${shellWord(installed)} "$@" && exit`,
    `echo ${shellWord(problem)} >&2`,
    'if [ -t 0 ]; then echo "Press Enter." >&2; read -r line; fi',
    'exit 1',
    '',
  ];
  await host.writeFiles({ [kept]: script.join('\n') });
  const made = await host.run(['chmod', '700', kept]);
  if (made.code !== 0) throw operationError(`${kept} could not be written: ${complaintOf(made)}`);
  return problem;
}
