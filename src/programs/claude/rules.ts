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
import { grantsOf, withRemembered } from './requests.ts';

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
  withRemembered,
  checkAnswer({ onScreen }, answer) {
    if (onScreen?.elicitation) resultOf(onScreen.elicitation, answer);
  },
  isCommand: (text) => /^\s*\//.test(text),
};
