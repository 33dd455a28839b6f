import { readFileSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { checkInput, isRecord } from '../core/checked-input.ts';
import { codeOf, messageOf, MusterError, validationError } from '../core/errors.ts';
import { BrokenSettings } from '../core/passing-errors.ts';
import { SECURITY_LEVELS } from '../core/security.ts';
import { decodeText, holdsNoData, parseHandEditedJson } from './json-file.ts';
import { expandHome } from './paths.ts';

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
    .describe('Other machines that sessions can be on, by name. See [Hosts](hosts.md).'),
  forges: z
    .record(z.string().regex(/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i), forge)
    .default({})
    .describe(
      "Where pull requests and issues are, by the host name in the remote's URL. Each has a `type` (`github`, or `gitea` for Forgejo too), an `api_url`, and a `token_command` that prints the token: a shell line or a list of arguments. github.com needs no entry, since `gh auth token` gives its token.",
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
  allowed_roots: z
    .array(z.string().regex(/^(\/|~$|~\/)/, 'a folder needs an absolute path, or one that starts with ~'))
    .optional()
    .describe('The folders that sessions and imports must be within, after resolving links. By default, any.'),
});

export type Settings = z.output<typeof settingsSchema>;

const DEFAULTS = settingsSchema.parse({});

/** A path on this machine means nothing on another, so only the variables carry over. */
export function claudeSettingsFor(
  { hosts, agent_env: common }: Settings,
  name: string,
): Pick<Settings, 'claude_command' | 'agent_env'> {
  return { claude_command: hosts[name]?.claude_command, agent_env: { ...common, ...hosts[name]?.agent_env } };
}

/** `config.json`, read again whenever it has changed. */
export class SettingsFile {
  readonly #copyPath: string;
  #version: string | undefined;
  /** The last contents that were valid. Null if there have been none. */
  #good: { bytes: Buffer; settings: Settings } | null | undefined;
  #lack: 'missing' | 'empty' | null = null;

  /** `onGood` hears of each valid version of the file, and where a copy of it belongs. */
  constructor(
    readonly path: string,
    private readonly onGood: (copyPath: string, bytes: Buffer) => void = () => {},
  ) {
    this.#copyPath = join(dirname(path), 'config.last-good.json');
  }

  /** Throws if the file is broken, so that nothing starts with settings that the user did not mean. */
  current(): Settings {
    const stats = statSync(this.path, { throwIfNoEntry: false, bigint: true });
    const version = stats ? `${stats.ino}:${stats.size}:${stats.ctimeNs}` : '';
    if (version !== this.#version) {
      const bytes = readIfThere(this.path);
      this.#lack = bytes === null ? 'missing' : holdsNoData(bytes) ? 'empty' : null;
      if (bytes && !this.#lack) {
        this.#good = { bytes, settings: parseSettings(bytes, this.path) };
        this.onGood(this.#copyPath, bytes);
      }
      this.#version = version;
    }
    return this.#remembered()?.settings ?? DEFAULTS;
  }

  /** For background work, which goes on while the user mends the file. */
  lastGood(): Settings {
    try {
      return this.current();
    } catch {
      return this.#remembered()?.settings ?? DEFAULTS;
    }
  }

  /** The contents that `lastGood` comes from. */
  lastGoodBytes(): Buffer | null {
    return this.#remembered()?.bytes ?? null;
  }

  /** Says so if the settings in force are not those of the file. */
  warning(): string | null {
    const settings = this.lastGood();
    if (this.#lack && !isDeepStrictEqual(settings, DEFAULTS)) {
      return `${this.path} is ${this.#lack}, so the last good settings still apply. They are in ${this.#copyPath}. For the defaults, write {} in config.json.`;
    }
    return this.#lack === 'empty' && !this.#good
      ? `${this.path} is empty, so the default settings apply. If that is meant, write {} in it.`
      : null;
  }

  /** The user's own ADDER+ prompt, or null if they have none. */
  async readPrompt(): Promise<string | null> {
    const file = this.current().adder_prompt_file;
    if (!file) return null;
    try {
      const path = resolve(dirname(this.path), expandHome(file, homedir()));
      return decodeText(await readFile(path)).replaceAll('\r\n', '\n');
    } catch (error) {
      throw validationError(
        `adder_prompt_file in config.json cannot be read (${messageOf(error)}). Correct or remove it.`,
      );
    }
  }

  #remembered() {
    if (this.#good !== undefined) return this.#good;
    try {
      const bytes = readFileSync(this.#copyPath);
      return (this.#good = { bytes, settings: parseSettings(bytes, this.#copyPath) });
    } catch {
      return (this.#good = null);
    }
  }
}

function readIfThere(path: string): Buffer | null {
  try {
    return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw new BrokenSettings(`${path} cannot be read: ${messageOf(error)}`);
  }
}

function parseSettings(bytes: Buffer, path: string): Settings {
  try {
    const parsed = parseHandEditedJson(bytes, path);
    // Editors use this key to find a schema; it is no setting.
    if (isRecord(parsed)) delete parsed.$schema;
    return checkInput(settingsSchema, parsed, `${path}: `);
  } catch (error) {
    throw error instanceof MusterError ? new BrokenSettings(error.message, error.details) : error;
  }
}
