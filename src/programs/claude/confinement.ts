import { join, resolve } from 'node:path';
import type { ProgramOptions, Remembered } from '../../core/agent/options.ts';
import { operationError, securityError } from '../../core/errors.ts';
import type { AgentId } from '../../core/names.ts';
import { isAtLeast, isWithin, type SecurityLevel } from '../../core/security.ts';
import { MARK_FILE } from '../../host/agent-marks.ts';
import { hasContent, realFolder } from '../../host/files.ts';
import type { Environment } from '../../host/host.ts';
import type { Machine } from '../../host/machine.ts';
import { agentFolder, expandHome } from '../../settings/paths.ts';
import { findRepository, ignorePlaceholders } from './confined-git.ts';
import { inheritSettings, type Inheritance } from './inherited-settings.ts';
import { confinedTools } from './permissions.ts';
import { whySandboxFails } from './sandbox-check.ts';
import { forbiddenMoves, type Situation } from './session-settings.ts';

/** What a security level adds to a launch. */
export interface Confinement {
  flags: string[];
  settings: Record<string, unknown>;
  env: Environment;
  permissionMode: ProgramOptions['permission_mode'];
}

interface Subject extends Situation {
  agentId: AgentId;
  level: SecurityLevel;
  remembered: Remembered | undefined;
  workingDirectory: string;
  folders?: string[] | undefined;
}

/** Edit rules bind the shell as well, so a rule for all of .git would stop `git commit`. */
const NEVER_EDITED = [
  '**/.claude/settings*.json',
  '**/.mcp.json',
  '**/.gitconfig',
  '**/.gitmodules',
  ...['config', 'config.worktree', 'commondir', 'hooks/**', 'modules/**/config', 'modules/**/hooks/**'].map(
    (name) => `**/.git/${name}`,
  ),
];

/** A subagent with `isolation` gets a checkout or a machine of its own. */
const NEVER_USED = ['WebFetch', 'WebSearch', 'Agent(isolation:*)'];

export async function confine(machine: Machine, env: Environment, subject: Subject): Promise<Confinement> {
  const { level, config, workingDirectory: workspace } = subject;
  const asked = {
    allow: config.allowed_tools ?? [],
    deny: [...(config.disallowed_tools ?? []), ...forbiddenMoves(subject)],
  };
  if (!isAtLeast(level, 'HIGH')) {
    // Not at the confined levels, where a path in the settings would be opened to the shell too.
    const { rules = [], directories = [] } = subject.remembered ?? {};
    const additionalDirectories = [
      ...directories,
      ...(subject.folders ?? []).map((path) => expandHome(path, machine.home)),
    ];
    const permissions = { ...asked, allow: [...asked.allow, ...rules], additionalDirectories };
    return { flags: [], settings: { permissions }, env: {}, permissionMode: config.permission_mode };
  }

  const { inherited, hidden, readOnly } = await survey(machine, env, subject);
  const permissions = {
    allow: asked.allow,
    ask: inherited.ask,
    deny: [
      ...asked.deny,
      ...inherited.deny,
      ...NEVER_USED,
      ...NEVER_EDITED.map((pattern) => `Edit(${pattern})`),
      ...hidden.map((path) => `Read(/${path}/**)`),
      ...[...hidden, ...readOnly].map((path) => `Edit(/${path})`),
    ],
  };
  const shell = level === 'HIGH' ? await sandboxedShell(machine, env, subject, inherited, hidden) : null;
  return {
    // --restricted keeps file tools in the workspace and loads no settings file, so none can open the sandbox or add
    // a hook. It also drops CLAUDE.md, which comes back when the workspace is given as an added folder.
    flags: ['--restricted', '--strict-mcp-config', '--tools', confinedTools(level).join(), '--add-dir', workspace],
    settings: { ...inherited.personal, permissions, sandbox: shell?.sandbox },
    env: { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1', ...shell?.env },
    permissionMode: config.permission_mode ?? 'acceptEdits',
  };
}

/** Finds the user's own limits, and the paths that the agent must not read and must not write. */
async function survey(machine: Machine, env: Environment, { level, workingDirectory: workspace }: Subject) {
  const { host, stateDir, home } = machine;
  const configDir = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
  const [state, realHome, repository] = await Promise.all([
    realFolder(host, stateDir),
    realFolder(host, home),
    findRepository(host, env, workspace),
  ]);
  if (isWithin(realHome ?? home, workspace) || isWithin(workspace, state ?? stateDir)) {
    throw securityError(
      `Level ${level} cannot confine an agent in ${workspace}, which holds the home folder or is part of Muster's state. Use a project's folder.`,
    );
  }
  const inherited = await inheritSettings(host, configDir, [
    ...new Set([workspace, repository?.mainFolder ?? workspace]),
  ]);
  const hidden = [...new Set([stateDir, state ?? stateDir])];
  const readOnly = [
    join(workspace, '.claude'),
    // Elsewhere it is out of reach already, and a rule would also stop Claude Code saving plans there.
    ...(isWithin(configDir, workspace) ? [configDir] : []),
    ...(repository?.controlPaths ?? []),
    ...(await filesNamedBy(machine, inherited.loginCommands, workspace)),
  ];
  const unruly = [...hidden, ...readOnly].find((path) => /[*?[\]\\]/.test(path));
  if (unruly) {
    throw securityError(
      `Level ${level} cannot protect ${unruly}, because Claude Code would read the path as a pattern. Rename it without * ? [ ] or \\.`,
    );
  }
  return { inherited, hidden, readOnly };
}

/** Login commands run outside the sandbox, so the agent must not be able to rewrite their scripts. */
async function filesNamedBy({ host, home }: Machine, commands: string[], workspace: string): Promise<string[]> {
  const paths = commands
    .flatMap((command) => command.match(/"[^"]+"|'[^']+'|[^\s"';|&<>()]+/g) ?? [])
    .map((word) => resolve(workspace, expandHome(word.replaceAll(/["']/g, '').replace(/^\$HOME\b/, '~'), home)))
    .filter((path) => path !== workspace && isWithin(path, workspace));
  const found = await Promise.all(paths.map((path) => hasContent(host, path)));
  return paths.filter((_, index) => found[index]);
}

async function sandboxedShell(
  { host, stateDir, home }: Machine,
  env: Environment,
  { agentId, workingDirectory: workspace }: Subject,
  inherited: Inheritance,
  hidden: string[],
) {
  const failure = await whySandboxFails(host, env);
  if (failure) throw operationError(`Security level HIGH does not start without its sandbox. ${failure}`);
  const ignoreFile = join(agentFolder(stateDir, agentId), 'gitignore');
  return {
    env: await ignorePlaceholders(host, env, { workspace, home, path: ignoreFile }),
    sandbox: {
      enabled: true,
      failIfUnavailable: true,
      autoAllowBashIfSandboxed: true,
      allowUnsandboxedCommands: false,
      network: { allowedDomains: [], deniedDomains: ['*'], strictAllowlist: true },
      filesystem: {
        denyRead: [...hidden, ...inherited.denyRead],
        allowRead: [ignoreFile, join(agentFolder(stateDir, agentId), MARK_FILE)],
        denyWrite: inherited.denyWrite,
      },
      credentials: { envVars: inherited.hiddenVariables.map((name) => ({ name, mode: 'deny' })) },
    },
  };
}
