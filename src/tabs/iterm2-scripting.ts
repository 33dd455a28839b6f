import { join } from 'node:path';
import * as z from 'zod';
import { jsonOf } from '../core/json.ts';
import { complaintOf, type RunResult } from '../host/host.ts';
import { responsibleProgram } from '../host/identity.ts';
import { TerminalError } from '../ports/desktop.ts';
import { PROGRAM_MISSING, type TerminalOptions } from './driver.ts';
import { ITERM2_BUNDLE_ID, ITERM2_SCRIPT, type ScriptRequest } from './iterm2-script.ts';

/** Refused, and not yet allowed where macOS cannot ask. */
const AUTOMATION_REFUSED = [-1743, -1744];
const EVENT_TIMED_OUT = -1712;
const APPLICATION_MISSING = /application can.t be found|unable to find application|LSCopyApplicationURLs/i;

const failureSchema = z.object({ error: z.object({ number: z.number().nullish(), message: z.string() }) });

export const automationAdvice = (): string =>
  'macOS does not let Muster control iTerm2 (error -1743). To change that, go to System Settings > ' +
  `Privacy & Security > Automation, and allow iTerm under ${responsibleProgram()}.`;

export class AutomationRefused extends TerminalError {
  constructor() {
    super(automationAdvice(), true);
  }
}

/** Reaches iTerm2 through `osascript` and `open`, and turns their failures into advice. */
export class Iterm2Scripting {
  readonly #options: TerminalOptions;
  readonly #scriptPath: string;
  #isScriptWritten = false;

  constructor(options: TerminalOptions) {
    this.#options = options;
    this.#scriptPath = join(options.stateDir, 'iterm2.js');
  }

  /** Starts iTerm2 if need be, and hands it these files. */
  openInBackground(...files: string[]): Promise<void> {
    return this.#open('-g', '-b', ITERM2_BUNDLE_ID, ...files);
  }

  /** Brings a tab to the front by its ITERM_SESSION_ID, with no need for Automation. */
  reveal(session: string): Promise<void> {
    return this.#open('-b', ITERM2_BUNDLE_ID, `iterm2:reveal?sessionid=${encodeURIComponent(session)}`);
  }

  activate(bundleId: string): Promise<void> {
    return this.#open('-b', bundleId);
  }

  /** Null while iTerm2 is not running. */
  async call<Result>(request: ScriptRequest, resultSchema: z.ZodType<Result>): Promise<Result | null> {
    if (!this.#isScriptWritten) await this.#options.host.writeFiles({ [this.#scriptPath]: ITERM2_SCRIPT });
    const ran = await this.#run('osascript', '-l', 'JavaScript', this.#scriptPath, JSON.stringify(request));
    // The script catches its own errors, so a failed run may mean that someone removed the file.
    this.#isScriptWritten = ran.code === 0;
    if (ran.timedOut) throw errorFor(complaintOf(ran), EVENT_TIMED_OUT);
    if (ran.code !== 0) throw errorFor(complaintOf(ran), Number(/\((-\d+)\)\s*$/.exec(ran.stderr)?.[1]));

    const reply = jsonOf(ran.stdout);
    const failure = failureSchema.safeParse(reply).data?.error;
    if (failure) throw errorFor(failure.message, failure.number);
    const success = z.object({ result: resultSchema.nullable() }).safeParse(reply).data;
    if (!success) throw errorFor(`its answer could not be read: ${ran.stdout.trim().slice(0, 200)}`);
    return success.result;
  }

  async #open(...args: string[]): Promise<void> {
    const ran = await this.#run('open', ...args);
    if (ran.code !== 0) throw errorFor(complaintOf(ran));
  }

  async #run(program: string, ...args: string[]): Promise<RunResult> {
    const { host, env } = this.#options;
    const ran = await host.run([program, ...args], { env });
    if (ran.code !== PROGRAM_MISSING) return ran;
    throw new TerminalError(
      `iTerm2 tabs need the macOS program ${program}, which is not on the PATH. ` +
        'On a Mac, add /usr/bin to the PATH; elsewhere, set tabs in config.json to kitty or none.',
      true,
    );
  }
}

function errorFor(complaint: string, errorNumber?: number | null): TerminalError {
  if (AUTOMATION_REFUSED.includes(errorNumber ?? 0)) return new AutomationRefused();
  if (errorNumber === EVENT_TIMED_OUT) {
    return new TerminalError(
      'iTerm2 did not answer in time. Answer any dialog that iTerm2 or macOS is showing, then try again.',
    );
  }
  if (APPLICATION_MISSING.test(complaint)) {
    return new TerminalError(
      'iTerm2 is not installed. Install it from https://iterm2.com, or set tabs in config.json to kitty or none.',
      true,
    );
  }
  return new TerminalError(`iTerm2 failed (${complaint}). Try again, and restart iTerm2 if it keeps failing.`);
}
