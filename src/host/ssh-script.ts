import { exportLines, shellLine, shellWord } from '../core/shell-words.ts';
// A command goes to the other machine as a script on the standard input of /bin/sh. So the user's own
// shell there, whichever it is, reads none of it, and `ps` on neither side shows an environment.
import type { RunOptions, RunResult } from './host.ts';

/** A printf format that prints exactly this text. A shell word cannot hold a NUL; a format can name one. */
const formatOf = (text: string): string =>
  `%s${text
    .replaceAll('\\', '\\\\')
    .replaceAll('%', '%%')
    .replaceAll('\0', String.raw`\000`)}`;

export const printLine = (text: string): string => `printf ${shellWord(formatOf(text))} ''`;

/** The marks set the output apart from an rc file's banner, and a command's failure from the link's. */
export function remoteScript(argv: readonly string[], options: RunOptions, mark: string): string {
  const { cwd, env = {}, input = '', keepAwake } = options;
  const run = `(${cwd === undefined ? '' : `cd -- ${shellWord(cwd)} || exit 127; `}exec ${shellLine(argv)})`;
  return [
    ...(keepAwake ? ['PATH=/usr/bin:$PATH caffeinate -i -w $$ </dev/null >/dev/null 2>&1 &'] : []),
    ...exportLines(env),
    `printf %s ${mark}:; printf %s ${mark}=$$=${mark}: >&2`,
    `${printLine(input)} | ${run}`,
    `printf ' %s ${mark}.' $?; printf %s ${mark}. >&2`,
    '',
  ].join('\n');
}

/** Null if the script did not run to its end. */
export function resultOf({ stdout, stderr, truncated }: RunResult, mark: string): RunResult | null {
  const between = (text: string) => {
    const [start, end] = [text.indexOf(`${mark}:`), text.lastIndexOf(`${mark}.`)];
    // Very long output has lost its start.
    return end < 0 ? null : text.slice(start < 0 ? 0 : start + mark.length + 1, end);
  };
  const output = between(stdout)?.slice(0, -1);
  if (output === undefined) return null;
  const gap = output.lastIndexOf(' ');
  return {
    code: Number(output.slice(gap + 1)),
    stdout: output.slice(0, gap),
    stderr: between(stderr) ?? '',
    timedOut: false,
    truncated,
  };
}

/** The script's process group on the other side, where sshd makes each command the leader of its own. */
export const groupOf = ({ stderr }: RunResult, mark: string): string | undefined =>
  new RegExp(`${mark}=(\\d+)=`).exec(stderr)?.[1];
