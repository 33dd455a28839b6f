import type { ClaudeConfig } from './agent/agent.ts';
import type { Answer } from './agent/request.ts';
import { securityError } from './errors.ts';
import { quoted } from './names.ts';

export const SECURITY_LEVELS = ['LOW', 'MEDIUM', 'HIGH', 'MAXIMUM'] as const;
export type SecurityLevel = (typeof SECURITY_LEVELS)[number];

export const isAtLeast = (level: SecurityLevel, floor: SecurityLevel): boolean =>
  SECURITY_LEVELS.indexOf(level) >= SECURITY_LEVELS.indexOf(floor);

export function checkLevel(level: SecurityLevel, minimum: SecurityLevel): void {
  if (isAtLeast(level, minimum)) return;
  throw securityError(
    `Security level ${level} is below min_security_level, which is ${minimum}. ` +
      `Use a session at ${minimum} or above; only the user can lower the minimum, in config.json.`,
  );
}

export function checkClaudeConfig(config: ClaudeConfig, level: SecurityLevel): void {
  if (config.permission_mode === 'bypassPermissions' && level !== 'LOW') {
    throw securityError(
      `bypassPermissions needs a session at security level LOW, and this one is ${level}. ` +
        'Use acceptEdits, or name the tools in allowed_tools.',
    );
  }
  if (!isAtLeast(level, 'HIGH')) return;
  for (const rule of config.allowed_tools ?? []) {
    const reason = whyRuleWidens(rule, level);
    if (reason) throw securityError(`allowed_tools cannot have ${quoted(rule)} at security level ${level}: ${reason}.`);
  }
}

const FILE_TOOLS = ['Read', 'Glob', 'Grep', 'Edit', 'Write', 'NotebookEdit'];
const PLANNING_TOOLS = ['AskUserQuestion', 'EnterPlanMode', 'ExitPlanMode', 'TodoWrite'];
const TASK_TOOLS = ['Agent', 'TaskCreate', 'TaskGet', 'TaskList', 'TaskUpdate', 'TaskStop'];

/** The built-in tools of a confined agent. Naming what it gets keeps out whatever Claude Code adds later. */
export const confinedTools = (level: SecurityLevel): string[] => [
  ...(level === 'MAXIMUM' ? [] : ['Bash']),
  ...FILE_TOOLS,
  ...PLANNING_TOOLS,
  ...TASK_TOOLS,
  'ToolSearch',
];

function whyRuleWidens(rule: string, level: SecurityLevel): string | null {
  if (/^mcp__muster-team(__[\w*]+)?$/.test(rule)) return null;
  const [, tool = '', scope] = /^(\w+)(?:\((.*)\))?$/s.exec(rule) ?? [];
  const tools = confinedTools(level);
  if (!tools.includes(tool)) return `leave it out, since the only tools there are ${tools.join(', ')}`;
  // Even a path in the workspace can be made a link to somewhere else.
  if (scope === undefined || !FILE_TOOLS.includes(tool)) return null;
  return `a path would be opened to the shell too. Give ${tool} alone, which covers the workspace`;
}

/** What in these options lets an agent act without asking, beyond what the level gives anyway. Null if nothing. */
export function grantIn(config: ClaudeConfig, level: SecurityLevel): string | null {
  if (config.allowed_tools?.length) return 'allowed_tools';
  const mode = config.permission_mode;
  const isStrict = mode === undefined || mode === 'manual' || mode === 'plan' || mode === 'dontAsk';
  return isStrict || (mode === 'acceptEdits' && isAtLeast(level, 'HIGH')) ? null : `permission_mode ${mode}`;
}

const REFUSING_OPTION = /^(No\b|Exit\b|Cancel$|Decline$|Continue without\b)/;

/** An answer to a question permits nothing. A dialog's option does, unless it is known to refuse. */
export const isApproval = (answer: Answer): boolean =>
  answer.type === 'allow' || (answer.type === 'option' && !REFUSING_OPTION.test(answer.label));

/** Both paths are absolute, with their links resolved. */
export const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(folder.replace(/\/?$/, '/'));
