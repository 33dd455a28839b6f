export const PERMISSION_MODES = ['manual', 'acceptEdits', 'auto', 'plan', 'dontAsk', 'bypassPermissions'] as const;
export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;

/** It goes to the program as an argument, where it must not pass for a flag. */
export const MODEL_NAME = /^\w[\w.:/@[\]-]*$/;

/** A caller's `claude_config`. The core keeps it, and only the program's adapter knows what it means. */
export interface ProgramOptions {
  model?: string;
  effort?: (typeof EFFORTS)[number];
  permission_mode?: (typeof PERMISSION_MODES)[number];
  allowed_tools?: string[];
  disallowed_tools?: string[];
}

/** The options that can change while the program runs. */
export type SwitchedOptions = Pick<ProgramOptions, 'model' | 'permission_mode'>;

/** What a caller allowed with `remember`, for the conversation's next process. */
export interface Remembered {
  rules: string[];
  directories: string[];
}
