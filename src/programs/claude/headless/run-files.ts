// A headless run reads from one file and writes to another, so it needs no daemon, and a new one can catch up.
import { join } from 'node:path';
import { jsonOf } from '../../../core/json.ts';
import { shellLine, shellWord } from '../../../core/shell-words.ts';
import { AGENT_MARK } from '../../../host/agent-marks.ts';
import type { Host, Stream } from '../../../host/host.ts';
import { lineOf, type Line } from './lines.ts';

export const runFolder = (agentDir: string, runId: string): string => join(agentDir, `run-${runId.slice(0, 8)}`);

export const newLog = (folder: string, start: { conversationId: string; transcriptPath: string }) => ({
  [join(folder, 'log')]: `${JSON.stringify({ type: 'muster_start', ...start })}\n`,
  [join(folder, 'inbox')]: '',
});

const LOG_FAILED = "Muster could not write this agent's log, so it ended Claude Code. The disk may be full.";

/** The last lines of a launch script. */
export function runLines(agentDir: string, folder: string, command: string[]): string[] {
  const [inbox, input, output, log] = ['inbox', 'input', 'output', 'log'].map((name) => shellWord(join(folder, name)));
  return [
    `mkfifo -m 600 ${input} ${output} || exit`,
    // A file takes a line at once. At a full pipe, a dead daemon's writer could wait and then mix with the next one's.
    `tail -n +1 -f ${inbox} >${input} &`,
    `(trap '' HUP`,
    // With a gap in the log no status would be true. And the end of the log is the first news of a death.
    `cat >>${log} || { echo ${shellWord(LOG_FAILED)}; kill $$; }`,
    String.raw`printf '\n{"type":"muster_end"}\n' >>${log}) <${output} &`,
    `for old in ${shellWord(agentDir)}/run-*; do [ "$old" = ${shellWord(folder)} ] || rm -rf "$old"; done`,
    `exec ${shellLine(command)} <${input} >${output}`,
  ];
}

const START = 'muster-log';
/** JSON has no bare tab. Half a line would end Claude Code, so only a line that has its tab is passed on. */
const LINE_END = '\t';

const ANNOUNCE = `cd "$1" && echo && echo ${START} $(wc -l < log) || exit`;
const FOLLOW = `${ANNOUNCE}; { tail -n "+$3" -f log; kill 0; } & GREP_OPTIONS= LC_ALL=C grep --line-buffered "$2" >>inbox; kill 0`;
const READ = `[ -f "$1/log" ] || exit 0; ${ANNOUNCE}; cat log`;

/** `isCurrent` once it has been given all that the log had at the start. */
type LogReader = (lines: (Line | null)[], isCurrent: boolean) => void;

/** It has the agent's mark, so that it ends with the agent even if the link that started it froze. */
export function followLog(
  host: Host,
  { agentId, folder, after }: { agentId: string; folder: string; after: number },
  reader: LogReader,
) {
  const mark = `${AGENT_MARK}=${agentId}`;
  const stream = host.stream([
    '/usr/bin/env',
    mark,
    '/bin/sh',
    '-c',
    FOLLOW,
    mark,
    folder,
    `${LINE_END}$`,
    String(after + 1),
  ]);
  readLines(stream, after, reader);
  return { ...stream, send: (input: object) => stream.write(`${JSON.stringify(input)}${LINE_END}\n`) };
}

export function readLog(host: Host, folder: string, reader: LogReader): Stream['ended'] {
  const stream = host.stream(['/bin/sh', '-c', READ, 'sh', folder]);
  readLines(stream, 0, reader);
  return stream.ended;
}

/** Whatever the user's shell on a host prints comes before the announcement, and is no part of the log. */
function readLines({ output }: Stream, after: number, reader: LogReader): void {
  let rest = '';
  let behind: number | null = null;
  output.setEncoding('utf8').on('data', (chunk: string) => {
    const end = chunk.lastIndexOf('\n');
    if (end < 0) return void (rest += chunk);
    const texts = (rest + chunk.slice(0, end)).split('\n');
    rest = chunk.slice(end + 1);
    if (behind === null) {
      const announcement = texts.splice(0, texts.findIndex((text) => text.startsWith(START)) + 1).at(-1);
      if (!announcement) return;
      behind = Number(announcement.slice(START.length)) - after;
    }
    behind -= texts.length;
    reader(
      texts.map((text) => lineOf(jsonOf(text))),
      behind <= 0,
    );
  });
}
