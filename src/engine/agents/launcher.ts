import { runOf, type Agent } from '../../core/agent/agent.ts';
import type { AgentEvent } from '../../core/agent/events.ts';
import { messageOf } from '../../core/errors.ts';
import {
  BrokenSettings,
  isDiskFull,
  UnfinishedUpdate,
  unlessUnreachable,
  Unreachable,
} from '../../core/passing-errors.ts';
import { podOf } from '../../core/placement.ts';
import { ADDER_PROMPT } from '../../core/prompts/adder-prompt.ts';
import { REVIEWER_PROMPT } from '../../core/prompts/review-prompts.ts';
import { systemPrompt } from '../../core/prompts/system-prompt.ts';
import { worktreeText } from '../../core/prompts/task-prompts.ts';
import { Serial } from '../../core/serial.ts';
import type { Launch } from '../../ports/program.ts';
import type { Context } from '../context.ts';
import { agentWithId, findSession } from '../lookups.ts';
import { allowanceOf } from '../program-link.ts';
import { connectRun } from '../reports.ts';
import { changeAgent } from '../transitions.ts';
import { makeWorktree } from '../work/worktrees.ts';

/** What a launch that failed for a passing reason waits for, or null. */
function remedyFor(error: unknown): string | null {
  if (isDiskFull(error)) return 'there is room on the disk';
  if (error instanceof UnfinishedUpdate) return 'its worktree has been put back';
  return error instanceof BrokenSettings ? 'config.json is valid' : null;
}

export class Launcher {
  readonly #portChoices = new Serial();

  constructor(private readonly context: Context) {}

  /** Returns once the process has been started. Its first report makes the agent ACTIVE. */
  async launch(agent: Agent): Promise<void> {
    const outcome = await this.#start(agent).catch((error: unknown) => this.#undo(agent, error));
    // If this cannot be stored, the run stays `launching`, and its process is ended before the next try.
    if (outcome) changeAgent(this.context, agent.id, outcome);
    connectRun(this.context, agent.id);
  }

  /** Throws if the launch is to be tried again. */
  async #undo(agent: Agent, error: unknown): Promise<AgentEvent> {
    const { context } = this;
    const { id, name } = agent;
    if (error instanceof Unreachable) throw error;
    // A first launch is refused instead, since its caller is waiting and nothing is lost.
    const until = agent.conversation?.id ? remedyFor(error) : null;
    if (until) {
      context.log(`${name} is launched when ${until}`);
      changeAgent(context, id, { type: 'launch_postponed', until });
      throw error;
    }
    context.log(`${name} could not be launched`, error);
    // Whatever stopped the launch, such as a missing tmux, may stop these too, and its error is the one to report.
    const { place } = context.sites.at(agent);
    await place.stop(id).catch(unlessUnreachable);
    if (!agent.terminal) await place.closeTerminal(id).catch(unlessUnreachable);
    await place.removeFiles(id).catch(unlessUnreachable);
    return { type: 'launch_failed', error: messageOf(error) };
  }

  /** Null if the agent is no longer wanted running. */
  async #start(planned: Agent): Promise<AgentEvent | null> {
    const { context } = this;
    const { id, conversation } = planned;
    const { place, program: usual } = context.sites.at(planned);
    await makeWorktree(context, planned);
    const port = planned.port ?? (await this.#assignPort(planned));
    const isResumed = Boolean(conversation?.transcriptPath && (await usual.canResume(conversation.transcriptPath)));
    const method = (await context.settings.readPrompt()) ?? ADDER_PROMPT;
    const runId = context.uuid();
    // From here on the record is used, since a caller may have stopped the agent or changed its options meanwhile.
    const hasFixedBudget = context.sites.programOf(agentWithId(context, id)).fixesBudgetAtStart;
    const agent = changeAgent(context, id, { type: 'launch_begun', runId, isResumed, hasFixedBudget });
    if (runOf(agent)?.id !== runId) return null;
    const program = context.sites.programOf(agent);
    const { command, warnings } = await program.prepare({
      ...launchOf(context, agent, method),
      runId,
      port,
      newMachine: await this.#newMachine(agent),
    });
    const isWatchOnly = !program.isInteractive;
    const losesTab = isWatchOnly && agent.terminal !== null && !agent.terminal.isWatchOnly;
    if (losesTab) {
      await place.closeTerminal(id);
      await context.desktop.closeTab(id, agent.terminal.tab);
    }
    const started = await place.start(id, command, { reuse: agent.terminal !== null && !losesTab });
    return { type: 'launched', runId, warnings, isWatchOnly, ...started };
  }

  async #newMachine({ host, sessionId, worktree, conversation }: Agent): Promise<Launch['newMachine']> {
    if (!podOf(host) || !worktree?.clone || conversation?.id) return undefined;
    const session = findSession(this.context, sessionId);
    const isTrusted = await this.context.sites.at(session).program.trusts(session.rootPath);
    return { trusted: isTrusted ? worktree.clone.repository : null };
  }

  #assignPort({ id }: Agent): Promise<number> {
    const { context } = this;
    return this.#portChoices.run(undefined, async () => {
      const taken = new Set(context.store.agents.all().map((other) => other.port));
      const port = await context.sites.local.place.freePort(taken);
      changeAgent(context, id, { type: 'port_assigned', port });
      return port;
    });
  }
}

function launchOf(context: Context, agent: Agent, method: string): Omit<Launch, 'runId' | 'port'> {
  const { notes } = context.store;
  const { id, name, specialization, workingDirectory, worktree, conversation } = agent;
  const {
    securityLevel: level,
    setupCommand,
    checkCommand,
    allowedTools,
    disallowedTools,
  } = findSession(context, agent.sessionId);
  const { allowed_tools: allowed = [], disallowed_tools: disallowed = [] } = agent.options;
  const check = agent.mayRunCheck && checkCommand ? [context.rules.ruleForCommand(checkCommand)] : [];
  // These are read anew at each launch, so that a server's secrets stay in config.json alone.
  const role = Object.entries(context.settings.current().roles).find(([known]) => known === agent.role)?.[1];
  return {
    agentId: id,
    name,
    workingDirectory,
    level,
    config: {
      ...agent.options,
      ...conversation?.switched,
      allowed_tools: [...allowed, ...check, ...allowedTools],
      disallowed_tools: [...disallowed, ...disallowedTools],
    },
    allowanceUsd: allowanceOf(context, agent),
    mcpServers: role?.mcp_servers,
    folders: role?.add_dirs,
    remembered: notes.get(id, 'remembered'),
    systemPrompt: systemPrompt({
      method,
      name,
      specialization,
      workplace: worktree && [worktreeText(worktree), ...(agent.takeReviews ? [REVIEWER_PROMPT] : [])].join('\n\n'),
      suffix: notes.get(id, 'prompt_suffix') ?? null,
      handOver: notes.get(id, 'hand_over') ?? null,
    }),
    resumeId: conversation?.id ?? null,
    forkOf: conversation?.forkOf,
    inWorktree: worktree !== null,
    personApproves: context.settings.current().approvals === 'person',
    setupCommand: worktree?.readyAt === null ? setupCommand : null,
  };
}
