// A confined Claude Code loads no settings file, so what must still apply is read here and passed on.
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { isRecord } from '../../core/checked-input.ts';
import { validationError } from '../../core/errors.ts';
import { readIfThere } from '../../host/files.ts';
import type { Host } from '../../host/host.ts';
import { parseHandEditedJson } from '../../settings/json-file.ts';

const LOGIN_COMMANDS = ['apiKeyHelper', 'awsAuthRefresh', 'awsCredentialExport', 'gcpAuthRefresh'];
const LOGIN = [...LOGIN_COMMANDS, 'env', 'forceLoginMethod', 'forceLoginOrgUUID'];
const MODEL = ['model', 'fallbackModel', 'availableModels', 'modelOverrides', 'effortLevel', 'alwaysThinkingEnabled'];
const HABITS = ['attribution', 'includeCoAuthoredBy', 'language', 'theme', 'cleanupPeriodDays', 'disableAutoMode'];

const texts = z.array(z.string()).default([]);
const limitsSchema = z.object({
  permissions: z.object({ deny: texts, ask: texts }).prefault({}),
  sandbox: z
    .object({
      filesystem: z.object({ denyRead: texts, denyWrite: texts }).prefault({}),
      credentials: z
        .object({
          files: z.array(z.object({ path: z.string() })).default([]),
          envVars: z.array(z.object({ name: z.string() })).default([]),
        })
        .prefault({}),
    })
    .prefault({}),
});

export interface Inheritance {
  /** Login, provider and model, from the user's own file only: a project's could name a command to run. */
  personal: Record<string, unknown>;
  loginCommands: string[];
  deny: string[];
  ask: string[];
  denyRead: string[];
  denyWrite: string[];
  hiddenVariables: string[];
}

export async function inheritSettings(host: Host, configDir: string, projects: string[]): Promise<Inheritance> {
  const files = await Promise.all([
    readSettings(host, join(configDir, 'settings.json'), configDir),
    ...projects.flatMap((project) =>
      ['settings.json', 'settings.local.json'].map((name) =>
        readSettings(host, join(project, '.claude', name), project),
      ),
    ),
  ]);
  const own = files[0].all;
  const kept = [...LOGIN, ...MODEL, ...HABITS];
  return {
    personal: Object.fromEntries(Object.entries(own).filter(([key]) => kept.includes(key))),
    loginCommands: LOGIN_COMMANDS.map((key) => own[key]).filter((command) => typeof command === 'string'),
    deny: files.flatMap(({ deny }) => deny),
    ask: files.flatMap(({ ask }) => ask),
    denyRead: files.flatMap(({ denyRead }) => denyRead),
    denyWrite: files.flatMap(({ denyWrite }) => denyWrite),
    hiddenVariables: files.flatMap(({ hiddenVariables }) => hiddenVariables),
  };
}

/** Paths in a settings file start from `base`, which they would lose on the way into another file. */
async function readSettings(host: Host, path: string, base: string) {
  const all = parseHandEditedJson(Buffer.from(await readIfThere(host, path)), path);
  const limits = limitsSchema.safeParse(all);
  if (!limits.success || !isRecord(all)) {
    const where = limits.error?.issues[0]?.path.join('.') || 'its top level';
    throw validationError(`${path} is not valid at ${where}, so its limits cannot be applied. Correct the file.`);
  }
  const { permissions, sandbox } = limits.data;
  const anchorRule = (rule: string) => rule.replace(/(?<=^(?:Read|Edit|Write)\()\/(?!\/)/, () => `/${base}/`);
  const anchorPath = (entry: string) => (/^[~/]/.test(entry) ? entry : resolve(base, entry));
  return {
    all,
    deny: permissions.deny.map(anchorRule),
    ask: permissions.ask.map(anchorRule),
    denyRead: [...sandbox.filesystem.denyRead, ...sandbox.credentials.files.map((file) => file.path)].map(anchorPath),
    denyWrite: sandbox.filesystem.denyWrite.map(anchorPath),
    hiddenVariables: sandbox.credentials.envVars.map(({ name }) => name),
  };
}
