// What every agent's Claude Code is told, at any security level, so that it stays the agent that Muster reports.
import type { ProgramOptions } from '../../core/agent/options.ts';
import type { Environment } from '../../host/host.ts';

export interface Situation {
  config: ProgramOptions;
  /** It has a worktree of Muster's, and only what is there gets merged. */
  inWorktree?: boolean;
  /** `approvals` is "person" in config.json. */
  personApproves?: boolean;
}

/** Agent view moves a conversation to a process that all of the user's sessions share. */
export const FORCED_VARIABLES: Environment = { CLAUDE_CODE_DISABLE_AGENT_VIEW: '1' };

/** Each of these sends the whole conversation to the model again, for a tab that usually nobody is watching. */
export const NO_UNASKED_CALLS: Environment = {
  CLAUDE_CODE_ENABLE_AWAY_SUMMARY: '0',
  CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false',
};

/** Work in another checkout would be neither checked nor merged. */
export const forbiddenMoves = ({ inWorktree }: Situation): string[] => [
  'EnterWorktree',
  ...(inWorktree ? ['Agent(isolation:*)'] : []),
];

export const sessionSettings = ({ config, personApproves }: Situation) => ({
  // The `env` of the user's own settings could undo the variable.
  disableAgentView: true,
  // The user's own plugin for leading a team would only cost each agent a server and a monitor.
  enabledPlugins: { 'muster-lead@muster': false },
  // The message that met the limit has been reported as failed.
  autoContinueAtUsageLimit: false,
  idleCompaction: false,
  // In auto mode a model approves. It is a subscription's default, and plan mode uses it too.
  ...(personApproves && config.permission_mode !== 'auto' && { disableAutoMode: 'disable' }),
});
