// Starting and ending an agent's Claude Code. A run is changed only in the agent's turn in `team.steps`.
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { newRun, warn, type Agent } from '../core/agent/agent.ts';
import { messageOf, validationError } from '../core/errors.ts';
import { ADDER_PROMPT } from '../core/prompts/adder-prompt.ts';
import { systemPrompt } from '../core/prompts/system-prompt.ts';
import { worktreeText } from '../core/prompts/task-prompts.ts';
import { isWithin } from '../core/security.ts';
import { Serial } from '../core/serial.ts';
import { withOwnSettings } from '../git/own-settings.ts';
import { freePort } from '../host/ports.ts';
import { removePlaceholders } from '../programs/claude/confined-git.ts';
import type { Remembered } from '../programs/claude/requests.ts';
import { decodeText } from '../settings/json-file.ts';
import { expandHome } from '../settings/paths.ts';
import { abandonInFlight } from './delivery.ts';
import { startFresh } from './fresh-conversation.ts';
import { agentWithId, changeAgent, findSession, settleRequests } from './roster.ts';
import type { Records, Team } from './team.ts';
import { hearUnsent } from './unsent-events.ts';
import { makeWorktree } from './work/worktrees.ts';

/** Launches Claude Code and returns at once. The bridge's hello makes the agent ACTIVE. */
export async function startRun(team: Team, before: Agent): Promise<void> {
  const { store } = team;
  const runner = team.hosts.runner(before);
  if (before.run) await endRun(team, before, 'The agent was restarted.');
  // The old run's last events may have named its conversation, or shown that its set-up was over.
  const agent = agentWithId(team, before.id);
  await makeWorktree(team, agent);
  const port = agent.port ?? (await assignPort(team, agent));
  const { securityLevel: level, setupCommand } = findSession(team, agent.sessionId);
  const { conversation } = agent;
  const resumable = conversation?.transcriptPath && (await runner.canResume(conversation.transcriptPath));
  const resumeId = resumable ? conversation.id : null;
  const method = await readMethod(team);
  const run = newRun(Date.now());
  changeAgent(team, agent.id, (current) => {
    current.run = run;
    if (!resumeId) startFresh(team, current);
  });
  const text = (kind: 'prompt_suffix' | 'hand_over') =>
    (store.agents.note(agent.id, kind) as string | undefined) ?? null;
  const { name, specialization, workingDirectory } = agent;
  const config = { ...agent.claudeConfig, ...conversation?.switched };
  const prompt = systemPrompt({
    method,
    name,
    specialization,
    workplace: agent.worktree && worktreeText(agent.worktree),
    suffix: text('prompt_suffix'),
    handOver: text('hand_over'),
  });
  const { pid, warnings, attachCommand } = await runner.start(
    {
      agentId: agent.id,
      runId: run.id,
      name,
      workingDirectory,
      level,
      config,
      remembered: store.agents.note(agent.id, 'remembered') as Remembered | undefined,
      systemPrompt: prompt,
      resumeId,
      port,
      inWorktree: agent.worktree !== null,
      personApproves: team.settings.current().approvals === 'person',
      setupCommand:
        agent.worktree?.readyAt === null && setupCommand ? withOwnSettings(setupCommand, { isMerged: true }) : null,
    },
    { reuse: agent.attachCommand !== null, bridgeSource: team.bridgeSource },
  );
  changeAgent(team, agent.id, (current) => {
    if (current.run) Object.assign(current.run, { pid, startedAt: Date.now() });
    current.tabDue ||= current.attachCommand === null;
    Object.assign(current, { step: null, attachCommand });
    warn(current, 'launch', warnings.join(' '));
  });
}

const portChoices = new Serial();

function assignPort(team: Team, { id }: Agent): Promise<number> {
  return portChoices.run(undefined, async () => {
    const port = await freePort(new Set(team.store.agents.all().map((other) => other.port)));
    changeAgent(team, id, (agent) => (agent.port = port));
    return port;
  });
}

/** Ends Claude Code and all that it started. The terminal stays. */
export async function endRun(team: Team, agent: Agent, cause: string): Promise<void> {
  if (!agent.run && !agent.attachCommand) return;
  const { forced } = await endProcesses(team, agent);
  if (forced) team.log(`${agent.name} ignored SIGTERM and was killed`);
  await hearUnsent(team, agent);
  changeAgent(team, agent.id, (current) => {
    closeRun(team, current, cause, { onPurpose: true });
    // Whoever ended the run has decided this, and an Esc among its last events came before that.
    current.paused = agent.paused;
    warn(
      current,
      'ending',
      forced ? 'Claude Code did not end when asked, so it was killed. Its transcript may lack the last turn.' : null,
    );
  });
}

export async function endProcesses(team: Team, agent: Agent): Promise<{ forced: boolean }> {
  const { store } = team;
  const runner = team.hosts.runner(agent);
  const ending = await runner.end(agent.id);
  const { securityLevel, rootPath } = findSession(team, agent.sessionId);
  if (securityLevel !== 'HIGH') return ending;
  // Another agent's sandbox may be relying on the same placeholders.
  const others = store.sessions
    .all()
    .filter(
      (session) =>
        session.host === agent.host &&
        session.securityLevel === 'HIGH' &&
        (isWithin(session.rootPath, rootPath) || isWithin(rootPath, session.rootPath)),
    )
    .flatMap(({ id }) => store.agents.inSession(id))
    .filter(({ id, run }) => id !== agent.id && run);
  if (!others.some(({ workingDirectory }) => workingDirectory === agent.workingDirectory)) {
    const { host, baseEnv } = runner.machine;
    await removePlaceholders(host, baseEnv, agent.workingDirectory, { lockToo: others.length === 0 });
  }
  return ending;
}

/** Records that the run is over. It runs inside `changeAgent`. */
export function closeRun(records: Records, agent: Agent, cause: string, how: { onPurpose: boolean }): void {
  abandonInFlight(records, agent, cause, how);
  settleRequests(records, agent, 'agent_ended');
  warn(agent, 'setup', null);
  warn(agent, 'tools', null);
  agent.run = null;
}

/** The built-in ADDER+ prompt, or the user's own. */
export async function readMethod({ settings }: Team): Promise<string> {
  const file = settings.current().adder_prompt_file;
  if (!file) return ADDER_PROMPT;
  const path = resolve(dirname(settings.path), expandHome(file, homedir()));
  try {
    return decodeText(await readFile(path)).replaceAll('\r\n', '\n');
  } catch (error) {
    throw validationError(
      `adder_prompt_file in config.json cannot be read (${messageOf(error)}). Correct or remove it.`,
    );
  }
}
