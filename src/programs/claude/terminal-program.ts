import { join } from 'node:path';
import type { Agent } from '../../core/agent/agent.ts';
import type { Answer, Request } from '../../core/agent/request.ts';
import type { LiveState } from '../../core/agent/run.ts';
import type { AgentId } from '../../core/names.ts';
import { isAtLeast } from '../../core/security.ts';
import { shellLine } from '../../core/shell-words.ts';
import { hasContent, readIfThere } from '../../host/files.ts';
import type { DialogView, Launch, Program, StartupView } from '../../ports/program.ts';
import { agentFolder, statePaths } from '../../settings/paths.ts';
import { asRequest, ClaudeProgram } from './claude-program.ts';
import { confine } from './confinement.ts';
import { answerElicitation, choose, closeLimitMenu, dialogOf, startupScreenOf } from './dialog-keys.ts';
import { isLimitMenu, offeredOptions } from './dialogs.ts';
import { answerHook, isShowing, subjectOfElicitation } from './elicitation.ts';
import type { ClaudeInstallation } from './installation.ts';
import { answerFileOf, bridgeFiles, launchFiles } from './launch-files.ts';
import { MODS_REMEDY } from './mods-check.ts';
import { reportsFrom } from './reports.ts';
import { isAgentView, isFirstRun, SETUP_REMEDY } from './screens.ts';
import { UNSENT_SCHEMA } from './wire-schemas.ts';

/** A frozen link holds a poll open, so a bridge on another machine has to give its polls up soon. */
const REMOTE_POLL_MS = 10_000;

/** Interactive Claude Code in a terminal, with Muster's bridge loaded as a mod. */
export class ClaudeInTerminal extends ClaudeProgram implements Program {
  readonly isInteractive = true;
  readonly silenceAdvice = `Claude Code started, but Muster's mod did not load, so mods seem to be off. ${MODS_REMEDY}`;
  #bridgeDir: Promise<string> | null = null;

  constructor(
    claude: ClaudeInstallation,
    private readonly bridgeSource: string,
  ) {
    super(claude);
  }

  async prepare(launch: Launch) {
    const machine = this.machine;
    const [{ program, env, warnings }, bridgeDir] = await Promise.all([
      this.claude.findFor(launch),
      this.#installBridge(),
      this.furnish(launch),
    ]);
    const own = {
      ...(machine.name && { MUSTER_POLL_MS: String(REMOTE_POLL_MS) }),
      MUSTER_RUN_ID: launch.runId,
      MUSTER_BRIDGE_SOCKET: statePaths(machine.stateDir).bridgeSocket,
      MUSTER_UNSENT_FILE: this.#unsentFile(launch.agentId),
    };
    const agentDir = agentFolder(machine.stateDir, launch.agentId);
    const confinement = await confine(machine, env, launch);
    const { files, command } = launchFiles(launch, {
      program,
      env: { ...env, ...own },
      agentDir,
      confinement,
      flags: ['--plugin-dir', bridgeDir],
      // A confined agent has no MCP server to ask it anything.
      hooks: isAtLeast(launch.level, 'HIGH') ? undefined : answerHook(answerFileOf(agentDir, launch.runId)),
      run: (argv) => [`exec ${shellLine(argv)}`],
    });
    await machine.host.writeFiles(files);
    return { command, warnings };
  }

  /** The mod calls the daemon by itself. */
  async connect(): Promise<void> {}

  async unsentReports(agent: Agent) {
    const text = await readIfThere(this.machine.host, this.#unsentFile(agent.id));
    if (text === '') return null;
    const { runId, instance, events } = UNSENT_SCHEMA.parse(JSON.parse(text));
    return { runId, instance, reports: reportsFrom(events, agent) };
  }

  screen(id: AgentId, options?: { colours?: boolean }): Promise<string | null> {
    return this.claude.screen(id, options);
  }

  async readStartup(id: AgentId): Promise<StartupView> {
    const screen = await startupScreenOf(this.claude, id);
    if (!('text' in screen)) return screen;
    const { text, options } = screen;
    const request = asRequest({ kind: 'dialog', text, options });
    return {
      kind: 'dialog',
      text,
      hasOptions: options.length > 0,
      request,
      warning: isFirstRun(text) ? SETUP_REMEDY : null,
    };
  }

  whySilent(workingDirectory: string): Promise<string | null> {
    return this.claude.whyModsAreOff(workingDirectory);
  }

  async readDialog(id: AgentId): Promise<DialogView> {
    const dialog = await dialogOf(this.claude, id);
    const requestFor = (live: LiveState) => {
      const elicitation = live.elicitations?.find((each) => isShowing(dialog?.text ?? '', each));
      if (elicitation) return asRequest(subjectOfElicitation(elicitation), { elicitation });
      const text = dialog?.text ?? `Claude Code is waiting for the person (${live.dialog}).`;
      return asRequest({ kind: 'dialog', text, options: dialog ? offeredOptions(dialog) : [] }, {});
    };
    return { isLimitMenu: dialog !== null && isLimitMenu(dialog), requestFor };
  }

  closeLimitMenu(id: AgentId): Promise<void> {
    return closeLimitMenu(this.claude, id);
  }

  /** A mod cannot answer a dialog, so these alone are answered with keys. */
  async enterAnswer(
    runId: string,
    { agentId, subject, onScreen, openedAt }: Request,
    answer: Answer,
  ): Promise<boolean> {
    if (onScreen?.elicitation) return answerElicitation(this.claude, { agentId, runId }, onScreen.elicitation, answer);
    if (subject.kind !== 'dialog' || answer.type !== 'option') return false;
    return choose(this.claude, agentId, { text: subject.text, label: answer.label, isStartup: !onScreen, openedAt });
  }

  async hasLeftConversation(id: AgentId): Promise<boolean> {
    return isAgentView((await this.claude.screen(id)) ?? '');
  }

  #unsentFile(id: AgentId): string {
    return join(agentFolder(this.machine.stateDir, id), 'unsent.json');
  }

  /** Each launch looks again, since the files may have been deleted. Launches that overlap share one look. */
  #installBridge(): Promise<string> {
    const { host, stateDir } = this.machine;
    this.#bridgeDir ??= (async () => {
      const { folder, files } = bridgeFiles(stateDir, this.bridgeSource);
      // Writing a file again would reload the mod in any agent that watches its folder.
      for (const [path, content] of Object.entries(files)) {
        if (!(await hasContent(host, path))) await host.writeFiles({ [path]: content });
      }
      return folder;
    })().finally(() => (this.#bridgeDir = null));
    return this.#bridgeDir;
  }
}
