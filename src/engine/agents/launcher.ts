import { runOf, type Agent } from '../../core/agent/agent.ts';
import { messageOf } from '../../core/errors.ts';
import { BrokenSettings, isDiskFull, UnfinishedUpdate, Unreachable } from '../../core/passing-errors.ts';
import { ADDER_PROMPT } from '../../core/prompts/adder-prompt.ts';
import { systemPrompt } from '../../core/prompts/system-prompt.ts';
import { worktreeText } from '../../core/prompts/task-prompts.ts';
import { Serial } from '../../core/serial.ts';
import type { Launch } from '../../ports/program.ts';
import type { Context } from '../context.ts';
import { findSession } from '../lookups.ts';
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
    const { context } = this;
    const { id, name } = agent;
    const { place } = context.sites.at(agent);
    try {
      await this.#start(agent);
    } catch (error) {
      if (error instanceof Unreachable) throw error;
      // A first launch is refused instead, since its caller is waiting and nothing is lost.
      const awaited = agent.conversation?.id ? remedyFor(error) : null;
      if (awaited) {
        changeAgent(context, id, { type: 'launch_postponed', until: awaited });
        throw error;
      }
      context.log(`${name} could not be launched`, error);
      // It may have got as far as a process. The launch's own error is the one to report.
      await place.stop(id).catch(() => {});
      if (!agent.terminal) await place.closeTerminal(id).catch(() => {});
      await place.removeFiles(id).catch(() => {});
      changeAgent(context, id, { type: 'launch_failed', error: messageOf(error) });
    }
  }

  async #start(planned: Agent): Promise<void> {
    const { context } = this;
    const { id, conversation } = planned;
    const { place, program } = context.sites.at(planned);
    await makeWorktree(context, planned);
    const port = planned.port ?? (await this.#assignPort(planned));
    const isResumed = Boolean(conversation?.transcriptPath && (await program.canResume(conversation.transcriptPath)));
    const method = (await context.settings.readPrompt()) ?? ADDER_PROMPT;
    const runId = context.uuid();
    // From here on the record is used, since a caller may have stopped the agent or changed its options meanwhile.
    const agent = changeAgent(context, id, { type: 'launch_begun', runId, isResumed });
    if (runOf(agent)?.id !== runId) return;
    const { command, warnings } = await program.prepare({ ...launchOf(context, agent, method), runId, port });
    const started = await place.start(id, command, { reuse: agent.terminal !== null });
    changeAgent(context, id, { type: 'launched', runId, warnings, ...started });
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
  const { securityLevel: level, setupCommand } = findSession(context, agent.sessionId);
  return {
    agentId: id,
    name,
    workingDirectory,
    level,
    config: { ...agent.options, ...conversation?.switched },
    remembered: notes.get(id, 'remembered'),
    systemPrompt: systemPrompt({
      method,
      name,
      specialization,
      workplace: worktree && worktreeText(worktree),
      suffix: notes.get(id, 'prompt_suffix') ?? null,
      handOver: notes.get(id, 'hand_over') ?? null,
    }),
    resumeId: conversation?.id ?? null,
    inWorktree: worktree !== null,
    personApproves: context.settings.current().approvals === 'person',
    setupCommand: worktree?.readyAt === null ? setupCommand : null,
  };
}
