import type { ProgramRules } from '../../ports/program.ts';
import { resultOf } from './elicitation.ts';
import {
  changeOptions,
  checkOptions,
  grantIn,
  isApproval,
  liftsRestriction,
  selfApprovalWarning,
} from './permissions.ts';
import { grantsOf, ruleForCommand, rulesFor, withRemembered, workerRules } from './requests.ts';

/** Claude Code's own files, and those from which Muster works out an agent's variables. A Mac ignores letter case. */
const CONFIGURATION =
  /(^|\/)(\.claude|\.mcp\.json|(CLAUDE(\.local)?|AGENTS)\.md|\.envrc|\.?mise(\.local)?(\.toml)?|\.tool-versions)(\/|$)/i;

export const CLAUDE_RULES: ProgramRules = {
  words: {
    name: 'Claude Code',
    reporterReplaced: "Claude Code reloaded Muster's mod.",
    conversationMoved: "its conversation was moved to Claude Code's agent view",
  },
  checkOptions,
  grantIn,
  liftsRestriction,
  changeOptions,
  selfApprovalWarning,
  isApproval,
  grantsOf,
  rulesFor,
  workerRules,
  ruleForCommand,
  withRemembered,
  checkAnswer({ onScreen }, answer) {
    if (onScreen?.elicitation) resultOf(onScreen.elicitation, answer);
  },
  isConfiguration: (path) => CONFIGURATION.test(path),
  isCommand: (text) => /^\s*\//.test(text),
};
