import * as z from 'zod';
import { textField, type Decision } from '../../../bridge/wire.ts';
import type { Remembered } from '../../core/agent/options.ts';
import type { Answer, RequestSubject } from '../../core/agent/request.ts';
import { isRecord } from '../../core/checked-input.ts';
import { oneLine, startOf } from '../../core/text.ts';

const SUMMARY_CHARACTERS = 200;

const asked = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      header: z.string().optional(),
      options: z.array(z.object({ label: z.string(), description: z.string().optional() })).default([]),
      multiSelect: z.boolean().optional(),
    }),
  ),
});

/** Claude Code puts questions and plans to the user as permission requests for two of its tools. */
export function subjectOf(tool: string, input: unknown, suggestions: unknown[]): RequestSubject {
  const use = { tool, input, suggestions };
  const questions = tool === 'AskUserQuestion' ? asked.safeParse(input).data?.questions : undefined;
  if (questions) return { kind: 'question', questions, ...use };
  if (tool === 'ExitPlanMode') return { kind: 'plan', plan: textField(input, 'plan') ?? '', ...use };
  return { kind: 'permission', ...use };
}

export function summaryOf(subject: RequestSubject): string {
  return startOf(oneLine(describe(subject)), SUMMARY_CHARACTERS);
}

function describe(subject: RequestSubject): string {
  switch (subject.kind) {
    case 'dialog':
      return subject.text;
    case 'plan':
      return `Approve this plan? ${subject.plan}`;
    case 'question':
      return subject.questions.map(({ question }) => question).join(' ');
    case 'permission': {
      const target = ['command', 'file_path', 'notebook_path', 'url', 'query'].map((key) =>
        textField(subject.input, key),
      );
      return `${subject.tool}: ${target.find(Boolean) ?? JSON.stringify(subject.input)}`;
    }
  }
}

export function decisionOf(subject: RequestSubject, answer: Answer): Decision | null {
  if (subject.kind === 'dialog' || answer.type === 'option') return null;
  if (answer.type === 'deny') return { behavior: 'deny', message: answer.reason ?? 'The user refused this.' };
  const input = isRecord(subject.input) ? subject.input : {};
  if (answer.type === 'answers') return { behavior: 'allow', updatedInput: { ...input, answers: answer.answers } };
  if (subject.kind !== 'permission') return { behavior: 'allow', updatedInput: input };
  return answer.remember ? { behavior: 'allow', updatedPermissions: rulesToRemember(subject) } : { behavior: 'allow' };
}

/** What Claude Code itself offers, kept to this process, so that no settings file is written. */
function rulesToRemember({
  tool,
  input,
  suggestions,
}: Extract<RequestSubject, { kind: 'permission' }>): Record<string, unknown>[] {
  const offered = suggestions.filter(isRecord);
  const command = tool === 'Bash' ? textField(input, 'command') : undefined;
  // For a command it may offer to accept every edit, which is far more than was asked.
  const updates = offered.filter(
    ({ type, mode }) => type === 'addRules' || (!command && (type === 'addDirectories' || mode === 'acceptEdits')),
  );
  if (command) updates.push({ type: 'addRules', behavior: 'allow', rules: [exactly(command)] });
  return updates.map((update) => ({ ...update, destination: 'session' }));
}

const rememberedRules = z.array(z.object({ toolName: z.string(), ruleContent: z.string().optional() })).catch([]);

const ruleOf = ({ toolName, ruleContent }: { toolName: string; ruleContent?: string | undefined }): string =>
  ruleContent ? `${toolName}(${ruleContent.replaceAll(/[\\()]/g, String.raw`\$&`)})` : toolName;

/** In a rule, a star is a wildcard. */
const exactly = (command: string) => ({ toolName: 'Bash', ruleContent: command.replaceAll('*', String.raw`\*`) });

/** Each agent's own folder, whichever that is. */
const OWN_FILES = 'Edit(./**)';

export const workerRules = [OWN_FILES, 'Bash(git add *)', 'Bash(git commit *)', 'Bash(git merge *)'];

export const ruleForCommand = (command: string): string => ruleOf(exactly(command));

/** For an edit Claude Code offers a mode and no rule. If it also offers a folder, the file is outside the agent's own. */
export function rulesFor(subject: RequestSubject): string[] {
  const updates = subject.kind === 'permission' ? rulesToRemember(subject) : [];
  const isOwnFile =
    updates.some(({ mode }) => mode === 'acceptEdits') && !updates.some(({ type }) => type === 'addDirectories');
  return [...withRemembered(undefined, subject).rules, ...(isOwnFile ? [OWN_FILES] : [])];
}

/** A mode is not among these, since it is carried over as any change of mode is. */
export function withRemembered(before: Remembered | undefined, subject: RequestSubject): Remembered {
  const updates = subject.kind === 'permission' ? rulesToRemember(subject) : [];
  const rules = updates
    .filter(({ behavior }) => behavior === 'allow')
    .flatMap((update) => rememberedRules.parse(update.rules))
    .map(ruleOf);
  const directories = updates.flatMap((update) => update.directories).filter((path) => typeof path === 'string');
  return {
    rules: [...new Set([...(before?.rules ?? []), ...rules])],
    directories: [...new Set([...(before?.directories ?? []), ...directories])],
  };
}

/** What `remember` would allow from now on, in words. */
export function grantsOf(subject: RequestSubject): string[] {
  if (subject.kind !== 'permission') return [];
  const grants = rulesToRemember(subject).flatMap(({ type, rules, directories }) => {
    if (type === 'addDirectories') return `access to ${[directories].flat().join(', ')}`;
    if (type !== 'addRules') return 'every edit in its folders, and file commands such as rm and mv';
    return rememberedRules
      .parse(rules)
      .map(({ toolName, ruleContent }) => (ruleContent ? `${toolName}(${ruleContent})` : `every use of ${toolName}`));
  });
  return [...new Set(grants)];
}
