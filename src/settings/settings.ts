import * as z from 'zod';
import { SECURITY_LEVELS } from '../core/security.ts';
import { entryName, roleSchema, teamSchema } from './teams.ts';

const environment = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/),
  z.string().refine((value) => !value.includes('\0'), 'a NUL character cannot be in an environment'),
  { error: 'a variable needs a name of letters, digits and underscores, and a text value' },
);

const host = z.strictObject({
  ssh: z.string().regex(/^[^\s-]\S*$/, 'give what you would type after ssh, such as me@build-box'),
  ssh_args: z.array(z.string()).default([]),
  claude_command: z.string().min(1).optional(),
  agent_env: environment.default({}),
  max_agents: z.int().min(1).optional(),
});

const dnsName = z
  .string()
  .regex(/^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/, 'give a name as Kubernetes writes it, in lower case');
const bytes = z.string().regex(/^\d+(\.\d+)?[KMGT]i?$/, 'give an amount with its unit, such as "4Gi"');

const cluster = z.strictObject({
  context: z.string().min(1),
  namespace: dnsName,
  image: z.string().regex(/^\S+$/, "give an image's name, with no space in it"),
  cpu: z
    .union([z.number().positive(), z.string().regex(/^(\d+m|\d+(\.\d+)?)$/)], {
      error: 'give a number of cores, such as 2 or "500m"',
    })
    .default(1),
  memory: bytes.default('4Gi'),
  storage: bytes.default('10Gi'),
  env_from_secret: dnsName.optional(),
  max_agents: z.int().min(1).optional(),
});

export type ClusterEntry = z.output<typeof cluster>;

const commandText = z
  .string()
  .min(1)
  .refine((text) => !text.includes('\0'), 'a NUL character cannot be in a command');

const forge = z.strictObject({
  type: z.enum(['github', 'gitea']),
  api_url: z
    .string()
    .refine(
      (url) => /^https?:\/\/[^\s@?#]+$/i.test(url) && URL.canParse(url),
      'give an http or https URL with no user name or query, such as https://git.example.com/api/v1',
    ),
  token_command: z.union([commandText, z.array(commandText).min(1)], {
    error: 'give a command that prints the token, as a shell line or as a list of arguments',
  }),
});

export type ForgeEntry = z.output<typeof forge>;

export const settingsSchema = z.strictObject({
  claude_command: z
    .string()
    .min(1)
    .optional()
    .describe("Claude Code's path. By default it is looked for on the login shell's PATH and in the usual places."),
  agent_env: environment
    .default({})
    .describe(
      "Variables added to every agent's environment, last. Muster sets `CLAUDE_CODE_PLUGIN_DIR_WATCH` to `0`, for a faster start; set it to `1` for agents that develop mods and need them reloaded.",
    ),
  tabs: z
    .enum(['auto', 'iterm2', 'kitty', 'none'])
    .default('auto')
    .describe('The terminal that shows agents. `auto` takes iTerm2, or else kitty, if installed.'),
  adder_prompt_file: z
    .string()
    .min(1)
    .optional()
    .describe("A file to use instead of the built-in ADDER+ prompt. `[Agent_Name]` in it becomes the agent's name."),
  worktrees_dir: z
    .string()
    .min(1)
    .optional()
    .describe(
      "Where agents' worktrees go. By default `MUSTER_HOME` plus `-worktrees`: outside the state folder, which HIGH hides.",
    ),
  hosts: z
    .record(z.string().regex(/^\w[\w.-]{0,63}$/), host)
    .default({})
    .describe('Other machines that sessions and agents can be on, by name. See [Hosts](hosts.md).'),
  clusters: z
    .record(z.string().regex(/^\w[\w.-]{0,63}$/), cluster)
    .default({})
    .describe('Kubernetes clusters that agents can be in, by name. See [Kubernetes](kubernetes.md).'),
  forges: z
    .record(z.string().regex(/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i), forge)
    .default({})
    .describe(
      "Where pull requests and issues are, by the host name in the remote's URL. Each has a `type` (`github`, or `gitea` for Forgejo too), an `api_url`, and a `token_command` that prints the token: a shell line or a list of arguments. github.com needs no entry, since `gh auth token` gives its token.",
    ),
  roles: z
    .record(entryName, roleSchema)
    .default({})
    .describe("By name: `create_agent`'s arguments, with `mcp_servers` and `add_dirs`. See [Teams](teams.md#roles)."),
  teams: z
    .record(entryName, teamSchema)
    .default({})
    .describe(
      "By name: `create_session`'s arguments, with a count for each role in `agents`. See [Teams](teams.md#saved-teams).",
    ),
  notify_command: z
    .array(z.string().refine((word) => !word.includes('\0'), 'an argument cannot hold a NUL'))
    .min(1)
    .optional()
    .describe(
      'A program and its arguments, run with each notification as JSON on its standard input. See [Teams](teams.md#reaching-your-phone).',
    ),
  notifications: z
    .boolean()
    .default(true)
    .describe('Show a desktop notification when an agent needs you, fails, or finishes with no one waiting.'),
  park_after_minutes: z
    .number()
    .positive()
    .optional()
    .describe(
      'Stops an agent that has been idle this long, which frees its memory. A message resumes it. Off by default.',
    ),
  max_agents: z.int().min(1).default(32).describe('The most agents in all.'),
  max_agents_per_session: z.int().min(1).default(16).describe('The most agents in one session.'),
  max_wait_seconds: z
    .number()
    .positive()
    .max(3600)
    .default(50)
    .describe('The longest that an MCP call lasts. Claude Desktop may give up after 60 s.'),
  min_security_level: z
    .enum(SECURITY_LEVELS)
    .default('MEDIUM')
    .describe('The lowest security level that a session may have.'),
  approvals: z
    .enum(['caller', 'person'])
    .default('caller')
    .describe(
      'Who may allow what an agent asks. With `person`, MCP callers can deny and answer questions, but allow nothing.',
    ),
  trust_chat_view: z
    .boolean()
    .default(false)
    .describe(
      'Counts what is done in the [view in the chat](chat-view.md) as yours, so it can type in terminals, and allow under `approvals: "person"`.',
    ),
  allowed_roots: z
    .array(z.string().regex(/^(\/|~$|~\/)/, 'a folder needs an absolute path, or one that starts with ~'))
    .optional()
    .describe('The folders that sessions and imports must be within, after resolving links. By default, any.'),
});

export type Settings = z.output<typeof settingsSchema>;

/** A path on this machine means nothing on another, so only the variables carry over. */
export function claudeSettingsFor(
  { hosts, agent_env: common }: Settings,
  name: string,
): Pick<Settings, 'claude_command' | 'agent_env'> {
  return { claude_command: hosts[name]?.claude_command, agent_env: { ...common, ...hosts[name]?.agent_env } };
}
