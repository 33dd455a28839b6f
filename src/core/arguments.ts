// The arguments that a caller gives to a session or an agent, and that config.json can give to a team or a role.
import * as z from 'zod';
import { EFFORTS, MODEL_NAME, PERMISSION_MODES } from './agent/options.ts';
import { LIMITS } from './limits.ts';
import { SECURITY_LEVELS } from './security.ts';

const withoutNul = (most: number) =>
  z
    .string()
    .max(most)
    .refine((text) => !text.includes('\0'), 'it cannot hold a NUL');

/** The default is shown, and is applied only once a role or a team has had its say. */
const flag = (description: string) => z.boolean().optional().meta({ default: false, description });

export const budgetUsd = z.number().positive();

const toolRules = z.array(z.string().min(1).max(1000)).max(LIMITS.rules);

export const claudeConfig = z.strictObject({
  model: z
    .string()
    .max(200)
    .refine((model) => MODEL_NAME.test(model), 'give an alias such as sonnet, or the full name of a model')
    .optional()
    .describe('Such as sonnet or opus'),
  effort: z.enum(EFFORTS).optional(),
  permission_mode: z
    .enum(PERMISSION_MODES)
    .optional()
    .describe("Default: the user's own setting, or else Claude Code's, which may be auto"),
  allowed_tools: toolRules.optional().describe('Rules that need no approval, such as Edit or Bash(npm test *)'),
  disallowed_tools: toolRules.optional(),
});

export const agentArguments = z.strictObject({
  specialization: z
    .string()
    .max(LIMITS.specializationCharacters)
    .optional()
    .describe('Its focus, such as "database migrations"'),
  system_prompt_suffix: z
    .string()
    .max(LIMITS.promptSuffixCharacters)
    .optional()
    .describe('Standing instructions, added to its system prompt'),
  claude_config: claudeConfig.optional().describe("Claude Code's options"),
  budget_usd: budgetUsd.optional().describe('Once its estimated cost passes this, it is interrupted and held'),
  worktree: flag('Give it a git branch and folder of its own. Use this when several agents change one repository'),
  base: z
    .string()
    .min(1)
    .max(250)
    .optional()
    .describe('With worktree: the branch to start from and merge into. Default: the current one'),
  take_tasks: flag("Give it the session's ready tasks whenever it is idle"),
  take_reviews: flag("With worktree: have it review the other agents' finished tasks"),
  fresh_context: flag('Start a new conversation for each task'),
  host: z
    .string()
    .max(200)
    .optional()
    .describe("One of the user's hosts or clusters, to run there in a clone. Its work comes back"),
  headless: flag('No tab, faster, and needs no mods. Ask the user first: it may be billed apart from a subscription'),
});

export type AgentArguments = z.output<typeof agentArguments>;

/** Those of a session that can change. */
export const sessionSettings = z.strictObject({
  goal: z
    .string()
    .max(LIMITS.goalCharacters)
    .optional()
    .describe('What the work is for. Agents are told it with each task'),
  setup_command: withoutNul(10_000).optional().describe('Readies a new worktree, such as npm ci'),
  check_command: withoutNul(10_000)
    .optional()
    .describe('Must pass before work is merged or a task is complete, such as npm test'),
  setup_inputs: z
    .array(withoutNul(1000).min(1))
    .max(100)
    .optional()
    .describe("Globs, such as package-lock.json. Until one changes, the check's set-up is kept"),
  auto_merge: flag("Merge a worktree agent's work as soon as it completes a task"),
  require_review: flag('Work lands only once a reviewer agent approves it, or with merge_work'),
  landing: z
    .enum(['local', 'pull_request'])
    .optional()
    .meta({ default: 'local', description: 'pull_request is for a protected branch' }),
  budget_usd: budgetUsd.optional().describe('Once its agents together have cost this, they wait for more'),
  allowed_tools: toolRules.optional().describe('Rules that spare all its agents from asking, such as Bash(npm test *)'),
  disallowed_tools: toolRules.optional().describe('Rules for what none may use, such as Bash(git push *)'),
});

export type SessionSettings = z.output<typeof sessionSettings>;

export const sessionArguments = z.strictObject({
  security_level: z.enum(SECURITY_LEVELS).optional().meta({
    default: 'MEDIUM',
    description:
      "MEDIUM: the user's own Claude Code permissions. LOW: bypassPermissions may be asked for. HIGH: a sandbox without network. MAXIMUM: no shell or web",
  }),
  host: z
    .string()
    .max(200)
    .optional()
    .describe('One of the hosts that the user has set up, to run on that machine. root_path is then a folder there'),
  ...sessionSettings.shape,
});

export type SessionArguments = z.output<typeof sessionArguments>;
