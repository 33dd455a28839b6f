import * as z from 'zod';
import type { Agent } from '../core/agent/agent.ts';
import { shownState } from '../core/agent/state.ts';
import { needsSomeone } from '../core/agent/status.ts';
import { LIMITS } from '../core/limits.ts';
import { SECURITY_LEVELS } from '../core/security.ts';
import type { Session } from '../core/session.ts';
import { pageOfList } from '../core/text.ts';
import { findSession } from '../engine/lookups.ts';
import { noteShown } from './actions/merge-progress.ts';
import { createSession, deleteSession } from './actions/sessions.ts';
import { identifier, offset, sessionId, shellCommand } from './arguments.ts';
import { defineOperation } from './operation.ts';
import type { Team } from './team.ts';
import { agentView, sessionView } from './views.ts';

export const createSessionTool = defineOperation({
  name: 'create_session',
  title: 'Create a session',
  description:
    'Makes a session: a project folder in which a team of Claude Code agents works. Next, add agents with create_agent.',
  effect: 'changes',
  input: z.strictObject({
    root_path: z.string().max(4096).describe("The project's folder: an absolute path, or one that starts with ~"),
    session_name: identifier.optional().describe("Default: the folder's name"),
    security_level: z
      .enum(SECURITY_LEVELS)
      .default('MEDIUM')
      .describe(
        "MEDIUM: the user's own Claude Code permissions. LOW: bypassPermissions may be asked for. HIGH: a sandbox without network. MAXIMUM: no shell or web",
      ),
    host: identifier
      .optional()
      .describe('One of the hosts that the user has set up, to run on that machine. root_path is then a folder there'),
    setup_command: shellCommand.optional().describe('Readies a new worktree, such as npm ci'),
    check_command: shellCommand
      .optional()
      .describe('Must pass before work is merged or a task is complete, such as npm test'),
    setup_inputs: z
      .array(
        z
          .string()
          .min(1)
          .max(1000)
          .refine((path) => !path.includes('\0'), 'a path cannot hold a NUL'),
      )
      .min(1)
      .max(100)
      .optional()
      .describe(
        "Paths or globs, such as package-lock.json. While none changes, the check's checkout is not set up again",
      ),
    auto_merge: z.boolean().default(false).describe("Merge a worktree agent's work as soon as it completes a task"),
    require_review: z
      .boolean()
      .default(false)
      .describe('Work lands only once a reviewer agent approves it, or with merge_work'),
    landing: z
      .enum(['local', 'pull_request'])
      .default('local')
      .describe("pull_request: work goes to the repository's forge, for a protected branch"),
  }),
  returns:
    '`session_id`, `session_name`, `host`, `root_path`, `security_level`, `setup_command`, `check_command`, `setup_inputs`, `auto_merge`, `require_review`, `landing`, `task_counts`, `blocked_tasks`, `created_at`',
  audited: ['root_path', 'session_name', 'host', 'security_level', 'setup_command', 'check_command', 'landing'],
  command: {
    words: 'session create',
    positionals: ['root_path', 'session_name'],
    examples: [
      '.',
      '~/code/shop shop --setup-command "npm ci" --check-command "npm test" --auto-merge',
      '. --landing pull_request --require-review',
    ],
  },
  async run(team, input, call) {
    const order = {
      rootPath: input.root_path,
      name: input.session_name,
      host: input.host,
      securityLevel: input.security_level,
      setupCommand: input.setup_command,
      checkCommand: input.check_command,
      setupInputs: input.setup_inputs,
      autoMerge: input.auto_merge,
      requireReview: input.require_review,
      landing: input.landing,
    };
    return sessionView(team, await createSession(team, call, order));
  },
});

export const statusTool = defineOperation({
  name: 'get_session_status',
  title: 'Show sessions and agents',
  description:
    'Lists sessions with their agents: status, activity, open requests, queue, last reply and cost. Those that need someone come first. ' +
    'Start here to see what exists. To wait for a change, use wait_for_agents instead of calling this again.',
  effect: 'reads',
  input: z.strictObject({ session_id: sessionId.optional().describe("A session's id or name. Default: all"), offset }),
  returns:
    '`sessions`, each with its `agents` (Agent), `task_counts` by status and up to 10 `blocked_tasks` (`list_tasks` has all); `hosts`, `dashboard` and `next_offset`',
  command: { words: 'status', positionals: ['session_id'], examples: ['', 'shop --json'] },
  async run(team, input, call) {
    const { processes, terminals, links, memory, tabs } = team.engine;
    const { deadline } = call;
    await Promise.all([terminals.refresh(deadline), processes.verify(deadline), links.firstContact(deadline)]);
    const sessions = input.session_id === undefined ? team.store.sessions.all() : [findSession(team, input.session_id)];
    const running = team.store.agents.all();
    await Promise.all([memory.prepare(running), tabs.refresh(running)]);
    const rows = rowsOf(team, sessions);
    const page = pageOfList(rows, input.offset, LIMITS.resultCharacters, ({ session, agent }, index) => ({
      // Counted with every row that starts a session, and shown once.
      session: index === 0 || rows[input.offset + index - 1]?.session !== session ? sessionView(team, session) : null,
      agent: agent && agentView(team, agent),
    }));
    const shown: (ReturnType<typeof sessionView> & { agents: ReturnType<typeof agentView>[] })[] = [];
    for (const { session, agent } of page.content) {
      if (session) shown.push({ ...session, agents: [] });
      if (agent) shown.at(-1)?.agents.push(agent);
    }
    noteShown(
      team,
      shown.flatMap(({ agents }) => agents),
      call.caller,
    );
    return {
      sessions: shown,
      next_offset: page.nextOffset,
      hosts: Object.keys(team.settings.current().hosts),
      dashboard: 'The user can watch and answer agents live by running: muster dashboard',
    };
  },
});

/** One row for each agent, and one for a session that has none. */
function rowsOf({ store }: Team, sessions: Session[]): { session: Session; agent: Agent | null }[] {
  const agents = store.agents.all();
  const needy = new Set(agents.filter((agent) => needsSomeone(shownState(agent), agent.requests.length)));
  return sessions
    .map((session) => {
      const own = agents.filter((agent) => agent.sessionId === session.id);
      return {
        session,
        agents: own.toSorted((a, b) => Number(needy.has(b)) - Number(needy.has(a))),
        needy: own.some((agent) => needy.has(agent)) || Boolean(store.tasks.counts(session.id).BLOCKED),
      };
    })
    .toSorted((a, b) => Number(b.needy) - Number(a.needy))
    .flatMap(({ session, agents: own }) => (own.length > 0 ? own : [null]).map((agent) => ({ session, agent })));
}

export const deleteSessionTool = defineOperation({
  name: 'delete_session',
  title: 'Delete a session',
  description:
    'Deletes a session and its agents, and never touches its folder. Its task board goes too. If any agent is working or has unmerged work it deletes nothing, unless force is set.',
  effect: 'destroys',
  input: z.strictObject({
    session_id: sessionId,
    force: z.boolean().default(false).describe('Delete them anyway. Unmerged work is kept on branches'),
  }),
  returns: '`session_id`, `deleted_agents`, and what is still there, as `kept`: `{root_path, branches, notes}`',
  audited: ['session_id'],
  command: { words: 'session delete', positionals: ['session_id'], examples: ['shop', 'shop --force'] },
  async run(team, input, call) {
    const { id, rootPath, deleted } = await deleteSession(team, call, input.session_id, input.force);
    return {
      session_id: id,
      deleted_agents: deleted.map(({ name }) => name),
      kept: {
        root_path: rootPath,
        branches: deleted.flatMap(({ keptBranch }) => keptBranch ?? []),
        notes: deleted.flatMap(({ kept }) => kept),
      },
    };
  },
});
