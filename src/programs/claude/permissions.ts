// What Claude Code's modes, tool rules and dialog options permit.
import type { NewOptions } from '../../core/agent/events.ts';
import type { ProgramOptions, SwitchedOptions } from '../../core/agent/options.ts';
import type { Answer } from '../../core/agent/request.ts';
import { securityError } from '../../core/errors.ts';
import { quoted } from '../../core/names.ts';
import { isAtLeast, type SecurityLevel } from '../../core/security.ts';

export function checkOptions(config: ProgramOptions, level: SecurityLevel): void {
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
export function grantIn(config: ProgramOptions, level: SecurityLevel): string | null {
  if (config.allowed_tools?.length) return 'allowed_tools';
  const mode = config.permission_mode;
  const isStrict = mode === undefined || mode === 'manual' || mode === 'plan' || mode === 'dontAsk';
  return isStrict || (mode === 'acceptEdits' && isAtLeast(level, 'HIGH')) ? null : `permission_mode ${mode}`;
}

const REFUSING_OPTION = /^(No\b|Exit\b|Cancel$|Decline$|Continue without\b)/;

/** An answer to a question permits nothing. A dialog's option does, unless it is known to refuse. */
export const isApproval = (answer: Answer): boolean =>
  answer.type === 'allow' || (answer.type === 'option' && !REFUSING_OPTION.test(answer.label));

export function liftsRestriction(before: ProgramOptions, after: ProgramOptions): boolean {
  const dropsRule = before.disallowed_tools?.some((rule) => !after.disallowed_tools?.includes(rule)) ?? false;
  return dropsRule || (before.permission_mode === 'plan' && after.permission_mode !== 'plan');
}

/** What a caller names takes the place of whatever the conversation had switched to. */
export function changeOptions(before: ProgramOptions, switched: SwitchedOptions, given: ProgramOptions): NewOptions {
  const { model, permission_mode: mode } = switched;
  // A remembered edit is a switch to this mode.
  const keepsMode = !given.permission_mode && !(given.allowed_tools && mode === 'acceptEdits');
  return {
    options: { ...before, ...given },
    switched: { ...(model && !given.model && { model }), ...(mode && keepsMode && { permission_mode: mode }) },
    forgetsRemembered: given.allowed_tools !== undefined,
  };
}

/** `mode` is the one that it has reported, if any. */
export function selfApprovalWarning(name: string, asked: ProgramOptions, reported: string | null): string | null {
  const mode = reported ?? asked.permission_mode;
  if (asked.permission_mode === 'auto' || (mode !== undefined && mode !== 'auto')) return null;
  return `approvals is "person", but ${name} ${mode ? 'is' : 'may be'} in auto mode, where Claude Code approves actions itself. Resume it with permission_mode manual in its claude_config.`;
}
