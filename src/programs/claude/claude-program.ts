import { basename, dirname, join } from 'node:path';
import type { Exit } from '../../core/agent/events.ts';
import type { RequestSubject, ScreenRequest } from '../../core/agent/request.ts';
import type { AgentId } from '../../core/names.ts';
import { hasContent } from '../../host/files.ts';
import type { Machine } from '../../host/machine.ts';
import type { Launch } from '../../ports/program.ts';
import { removePlaceholders } from './confined-git.ts';
import { untrustedFolder } from './headless/trust.ts';
import type { ClaudeInstallation } from './installation.ts';
import { summaryOf } from './requests.ts';
import { hasNothingToResume, SETUP_FAILED, tidyScreen } from './screens.ts';

const EXIT_HISTORY_LINES = 200;

export const asRequest = (subject: RequestSubject, onScreen?: ScreenRequest['onScreen']): ScreenRequest => ({
  subject,
  summary: summaryOf(subject),
  ...(onScreen && { onScreen }),
});

/** What is the same for Claude Code in a terminal and headless. */
export abstract class ClaudeProgram {
  protected readonly machine: Machine;

  constructor(protected readonly claude: ClaudeInstallation) {
    this.machine = claude.machine;
  }

  /** The user's shell is the slowest thing that a launch needs. The launch reports any error. */
  warmUp(): void {
    this.machine.login().catch(() => {});
  }

  environment(): Promise<Record<string, string>> {
    return this.claude.environment();
  }

  /** Claude Code shortens the folder's name for a long path, so the transcript may be in one beside it. */
  async canResume(path: string): Promise<boolean> {
    const script = 'for path in "$1" "$2"/*/"$3"; do [ -s "$path" ] && exit; done';
    const argv = ['/bin/sh', '-c', script, 'sh', path, dirname(dirname(path)), basename(path)];
    return (await this.machine.host.run(argv)).code === 0;
  }

  async trusts(folder: string): Promise<boolean> {
    return (await untrustedFolder(this.machine, await this.environment(), folder)) === null;
  }

  async findConversation(folder: string, id: string): Promise<string | null> {
    const script =
      'for path in "$1"/*/"$2".jsonl; do if grep -qsF -e "$3" "$path"; then printf %s "$path"; break; fi; done';
    const argv = ['/bin/sh', '-c', script, 'sh', await this.projectsFolder(), id, `"cwd":${JSON.stringify(folder)}`];
    return (await this.machine.host.run(argv)).stdout || null;
  }

  async explainExit(id: AgentId): Promise<Pick<Exit, 'output' | 'cause'>> {
    const output = tidyScreen((await this.claude.screen(id, { history: EXIT_HISTORY_LINES })) ?? '');
    if (hasNothingToResume(output)) return { output, cause: 'nothing_to_resume' };
    return { output, cause: output.includes(SETUP_FAILED) ? 'setup_failed' : null };
  }

  tidyFolder(folder: string, { isLastInRepository }: { isLastInRepository: boolean }): Promise<void> {
    return removePlaceholders(this.machine.host, this.machine.baseEnv, folder, { lockToo: isLastInRepository });
  }

  /** Spares a pod the questions of a first run, which the user has answered on their own machine. */
  protected async furnish({ newMachine }: Launch): Promise<void> {
    const { host, home } = this.machine;
    if (!newMachine) return;
    const path = join((await this.environment()).CLAUDE_CONFIG_DIR || home, '.claude.json');
    if (await hasContent(host, path)) return;
    const projects = newMachine.trusted ? { [newMachine.trusted]: { hasTrustDialogAccepted: true } } : {};
    await host.writeFiles({ [path]: JSON.stringify({ hasCompletedOnboarding: true, projects }) });
  }

  /** Where Claude Code keeps its transcripts, in a folder for each working directory. */
  protected async projectsFolder(): Promise<string> {
    return join((await this.environment()).CLAUDE_CONFIG_DIR || join(this.machine.home, '.claude'), 'projects');
  }
}
