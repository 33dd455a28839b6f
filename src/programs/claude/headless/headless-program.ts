import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { runOf, type Agent } from '../../../core/agent/agent.ts';
import type { Answer, Request } from '../../../core/agent/request.ts';
import { operationError } from '../../../core/errors.ts';
import type { AgentId } from '../../../core/names.ts';
import { isAtLeast } from '../../../core/security.ts';
import { startOf } from '../../../core/text.ts';
import { poll } from '../../../host/poll.ts';
import type { DialogView, Launch, Program, StartupView } from '../../../ports/program.ts';
import { agentFolder } from '../../../settings/paths.ts';
import { ClaudeProgram, asRequest } from '../claude-program.ts';
import { confine } from '../confinement.ts';
import { resultOf, subjectOfElicitation } from '../elicitation.ts';
import type { ClaudeInstallation } from '../installation.ts';
import { launchFiles } from '../launch-files.ts';
import { SETTING_UP, tidyScreen } from '../screens.ts';
import { Follower, reporterOf, reportsOf, type Surroundings } from './follower.ts';
import { TEAM_SERVER } from './input.ts';
import { unapprovedServers } from './project-servers.ts';
import { Reading } from './reading.ts';
import { newLog, readLog, runFolder, runLines } from './run-files.ts';
import { askingFiles, DISTRUST, recordTrust, TRUST, TRUST_QUESTION, TRUSTED, untrustedFolder } from './trust.ts';

const STREAM_FLAGS = [
  '-p',
  '--verbose',
  '--replay-user-messages',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--permission-prompt-tool=stdio',
];
/** A follower that has closed is kept this long, so that a new one is not tried at every look. */
const KEPT_MS = { closed: 1000, failed: 5000 };
/** Claude Code's own limit holds while no daemon does. It must not be met before Muster's, which explains itself. */
const MARGIN_USD = 0.01;
const NOTHING_YET =
  'This headless agent has said nothing since it last started. `muster read` has its earlier messages.';
const ANSWER_MS = 10_000;

/** It outlasts a link, and so this class's instance, so that a log crosses a bad network only once. */
const readings = new Map<AgentId, Reading>();

/** Claude Code without its terminal interface, through its stream of JSON lines. It needs no mod and no hook. */
export class HeadlessClaude extends ClaudeProgram implements Program {
  readonly isInteractive = false;
  readonly fixesBudgetAtStart = true;
  readonly silenceAdvice = 'Claude Code started, but did not answer. Run `muster doctor`.';
  readonly #followers = new Map<AgentId, Follower>();

  constructor(
    claude: ClaudeInstallation,
    private readonly around: () => Omit<Surroundings, 'host'>,
  ) {
    super(claude);
  }

  async prepare(launch: Launch) {
    const { machine } = this;
    const { agentId, runId, workingDirectory } = launch;
    const agentDir = agentFolder(machine.stateDir, agentId);
    const folder = runFolder(agentDir, runId);
    const conversationId = launch.resumeId ?? randomUUID();
    // Claude Code does not say where it keeps the transcript. If this is not quite the place, `canResume` finds it.
    const project = workingDirectory.replaceAll(/[^a-z\d]/gi, '-');
    const transcriptPath = join(await this.projectsFolder(), project, `${conversationId}.jsonl`);
    const log = newLog(folder, { conversationId, transcriptPath });
    await this.furnish(launch);
    const untrusted = await untrustedFolder(machine, await this.environment(), workingDirectory);
    if (untrusted) {
      const { files, command } = askingFiles(machine, folder, untrusted);
      await machine.host.writeFiles({ ...files, ...log });
      return { command, warnings: [] };
    }
    const { program, env, warnings } = await this.claude.findFor(launch);
    const config = { ...launch.config, allowed_tools: [...(launch.config.allowed_tools ?? []), TEAM_SERVER] };
    const confinement = await confine(machine, env, { ...launch, config });
    // A confined agent starts no server of the project's anyway.
    const servers = isAtLeast(launch.level, 'HIGH') ? [] : await unapprovedServers(machine, env, workingDirectory);
    if (servers.length > 0) {
      confinement.settings.disabledMcpjsonServers = servers;
      warnings.push(
        `It lacks ${startOf(servers.join(', '), 300)} from .mcp.json, which the user has not approved. They can run \`claude\` in that folder to be asked; then stop and resume the agent.`,
      );
    }
    const { allowanceUsd } = launch;
    const flags = [
      ...STREAM_FLAGS,
      ...(launch.resumeId ? [] : ['--session-id', conversationId]),
      ...(allowanceUsd === undefined ? [] : ['--max-budget-usd', (Math.max(allowanceUsd, 0) + MARGIN_USD).toFixed(4)]),
    ];
    const { files, command } = launchFiles(launch, {
      program,
      env,
      agentDir,
      confinement,
      flags,
      run: (argv) => runLines(agentDir, folder, argv),
    });
    await machine.host.writeFiles({ ...files, ...log });
    return { command, warnings };
  }

  async connect(agentId: AgentId, runId: string): Promise<void> {
    const known = this.#followers.get(agentId);
    if (known?.reading.runId === runId) return;
    known?.close();
    const earlier = readings.get(agentId);
    const reading = earlier?.runId === runId ? earlier : new Reading(runId);
    readings.set(agentId, reading);
    const around = { ...this.around(), host: this.machine.host };
    const follower = new Follower(around, reading, { agentId, folder: this.#runFolder(agentId, runId) });
    this.#followers.set(agentId, follower);
    let keptMs = KEPT_MS.failed;
    try {
      await follower.ended;
      keptMs = KEPT_MS.closed;
    } finally {
      setTimeout(() => this.#followers.get(agentId) === follower && this.#followers.delete(agentId), keptMs).unref();
    }
  }

  async unsentReports(agent: Agent) {
    const run = runOf(agent);
    if (!run) return null;
    const known = readings.get(agent.id);
    // A follower may still be at the one that is known.
    const reading = known?.runId === run.id && known.reader.hasEnded ? known : new Reading(run.id);
    if (reading !== known)
      await readLog(this.machine.host, this.#runFolder(agent.id, run.id), (lines) => reading.add(lines));
    if (reading.reader.hasEnded) readings.delete(agent.id);
    const events = reading.unrecorded.filter(({ seq }) => seq > (run.reporter?.seq ?? 0));
    return events.length > 0 ? { ...reporterOf(run.id), reports: reportsOf(events, agent) } : null;
  }

  override async explainExit(id: AgentId) {
    const exit = await super.explainExit(id);
    return exit.output === TRUSTED ? { ...exit, cause: 'made_way' as const } : exit;
  }

  /** Its terminal has only what goes before the conversation, and Claude Code's complaints. */
  async screen(id: AgentId, options: { colours?: boolean } = {}): Promise<string | null> {
    const conversation = readings.get(id)?.transcript.text(options);
    if (conversation) return this.claude.hideSecrets(conversation.trimStart());
    const terminal = await this.claude.screen(id);
    return terminal === null ? null : tidyScreen(terminal) || NOTHING_YET;
  }

  async readStartup(id: AgentId): Promise<StartupView> {
    const text = tidyScreen((await this.claude.screen(id)) ?? '');
    if (!text.startsWith(TRUST_QUESTION)) return { kind: text.startsWith(SETTING_UP) ? 'setup' : 'blank' };
    const request = asRequest({ kind: 'dialog', text, options: [TRUST, DISTRUST] });
    return { kind: 'dialog', text, hasOptions: true, request, warning: null };
  }

  async readDialog(): Promise<DialogView> {
    return {
      isLimitMenu: false,
      requestFor: ({ elicitations: [elicitation] = [] }) =>
        elicitation
          ? asRequest(subjectOfElicitation(elicitation), { elicitation })
          : asRequest({ kind: 'dialog', text: '', options: [] }, {}),
    };
  }

  async enterAnswer(runId: string, { agentId, subject, onScreen }: Request, answer: Answer): Promise<boolean> {
    const elicitation = onScreen?.elicitation;
    if (!elicitation) {
      if (subject.kind !== 'dialog' || !subject.text.startsWith(TRUST_QUESTION) || answer.type !== 'option')
        return false;
      return recordTrust(this.machine, this.#runFolder(agentId, runId), answer.label === TRUST);
    }
    const noReaction = () => operationError('Claude Code did not take the answer. Try again.');
    const follower = await poll(
      async () => this.#followers.get(agentId)?.isCurrent && this.#followers.get(agentId),
      ANSWER_MS,
    );
    if (!follower) throw noReaction();
    const isTaken = follower.answerElicitation(elicitation, resultOf(elicitation, answer));
    if (isTaken && !(await poll(async () => isTaken(), ANSWER_MS))) throw noReaction();
    return isTaken !== null;
  }

  // It has no prompt at which to be silent, no menu, and no way out of its conversation.
  whySilent = async () => null;
  closeLimitMenu = async () => {};
  hasLeftConversation = async () => false;

  #runFolder(id: AgentId, runId: string): string {
    return runFolder(agentFolder(this.machine.stateDir, id), runId);
  }
}
