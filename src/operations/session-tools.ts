import * as z from 'zod';
import { sessionArguments, sessionSettings } from '../core/arguments.ts';
import { findSession } from '../engine/lookups.ts';
import { entryName } from '../settings/teams.ts';
import { createSession } from './actions/creating-sessions.ts';
import { deleteSession } from './actions/deleting-sessions.ts';
import { checkIsPerson } from './actions/policy.ts';
import { saveTeam } from './actions/saving-teams.ts';
import { updateSession } from './actions/session-settings.ts';
import { identifier, sessionId } from './arguments.ts';
import { defineOperation } from './operation.ts';
import { freshAgentViews, sessionView } from './views.ts';

const AUDITED_SETTINGS = ['setup_command', 'check_command', 'landing', 'allowed_tools', 'disallowed_tools'] as const;

export const createSessionTool = defineOperation({
  name: 'create_session',
  title: 'Create a session',
  description:
    'Makes a session: a project folder in which Claude Code agents work. With team it also starts the agents, and add_tasks is next. Otherwise add them with create_agent. ' +
    'If an agent has requests, ask the user and answer with respond_to_request.',
  effect: 'changes',
  input: z.strictObject({
    root_path: z
      .string()
      .max(4096)
      .optional()
      .describe("The project's folder: an absolute path, or one that starts with ~. Required, unless the team has one"),
    session_name: identifier.optional().describe("Default: the folder's name"),
    team: identifier
      .optional()
      .describe(
        'One that the user has saved, or "default": 3 workers and a reviewer in git worktrees, with auto_merge and require_review. Other arguments override it',
      ),
    ...sessionArguments.shape,
  }),
  returns:
    'A Session: `session_id`, `session_name`, `host`, `root_path`, `security_level`, each setting, `cost_usd`, `task_counts`, `blocked_tasks` and `created_at`. With `team`, also its `agents` (Agent). If some cannot start, the error has `session_id`, `started` and `failed`',
  audited: ['root_path', 'session_name', 'team', 'host', 'security_level', ...AUDITED_SETTINGS],
  command: {
    words: 'session create',
    positionals: ['root_path', 'session_name'],
    examples: [
      '.',
      '~/code/shop shop --team default --setup-command "npm ci" --check-command "npm test"',
      '. --landing pull_request --require-review',
    ],
  },
  async run(team, input, call) {
    const { session, agents } = await createSession(team, call, input);
    return { ...sessionView(team, session), agents: await freshAgentViews(team, agents) };
  },
});

/** create_session describes these, and a setting that is left out here has no default. */
const undescribed = Object.fromEntries(
  Object.entries(sessionSettings.shape).map(([name, schema]) => [name, schema.unwrap().optional()]),
) as typeof sessionSettings.shape;

export const updateSessionTool = defineOperation({
  name: 'update_session',
  title: 'Change a session',
  description:
    'Changes the settings that are given, which are those of create_session. A list replaces the present one, and an empty text or list removes a setting. Rules and the budget reach running agents by their next turn.',
  effect: 'changes',
  input: z.strictObject({
    session_id: sessionId,
    session_name: identifier.optional().describe('A new name'),
    ...undescribed,
    no_budget: z.boolean().optional().describe('Remove the budget'),
  }),
  returns: 'The Session',
  audited: ['session_id', 'session_name', ...AUDITED_SETTINGS],
  command: {
    words: 'session update',
    positionals: ['session_id'],
    examples: ['shop --budget-usd 50 --no-auto-merge', 'shop --allowed-tools "Bash(npm test *)" "Bash(npm run lint)"'],
  },
  run: async (team, { session_id: name, ...change }, call) =>
    sessionView(team, await updateSession(team, call, name, change)),
});

export const saveTeamTool = defineOperation({
  name: 'save_team',
  title: 'Save a session as a team',
  description:
    "Writes a session's settings and its agents' roles into config.json, and keeps the rest of that file as it is.",
  effect: 'changes',
  forPeople: true,
  inChat: true,
  input: z.strictObject({
    session_id: sessionId,
    name: entryName.describe("The team's name"),
    force: z.boolean().default(false).describe('Replace a team of that name'),
  }),
  returns: '`name`, `agents` (a count for each role) and `new_roles`',
  audited: ['session_id', 'name'],
  command: { words: 'team save', positionals: ['session_id', 'name'], examples: ['shop web'] },
  async run(team, { session_id: id, name, force }, call) {
    checkIsPerson(team, call, 'write to config.json');
    const { agents, newRoles } = await saveTeam(team, findSession(team, id), name, { force });
    return { name, agents, new_roles: newRoles };
  },
});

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
    call.audit({ kept_branches: deleted.flatMap(({ keptBranch }) => keptBranch ?? []) });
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
