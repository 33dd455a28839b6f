// Roles and saved teams.
import * as z from 'zod';
import { agentArguments, sessionArguments } from '../core/arguments.ts';
import { validationError } from '../core/errors.ts';
import { nameKey, quoted } from '../core/names.ts';
import { SECURITY_LEVELS } from '../core/security.ts';

export const entryName = z
  .string()
  .regex(/^\w[\w.-]{0,63}$/, 'a name has up to 64 letters, digits, dots, dashes and underscores');

export const roleSchema = agentArguments.extend({
  allow_check: z.boolean().optional(),
  min_security_level: z.enum(SECURITY_LEVELS).optional(),
  mcp_servers: z.record(z.string().min(1), z.looseObject({})).optional(),
  add_dirs: z
    .array(z.string().regex(/^(\/|~$|~\/)/, 'a folder needs an absolute path, or one that starts with ~'))
    .optional(),
});

export const teamSchema = sessionArguments.extend({
  root_path: z.string().max(4096).optional(),
  session_name: z.string().max(200).optional(),
  agents: z.record(entryName, z.int().min(0).max(1000)).default({}),
});

export type Role = z.output<typeof roleSchema>;
export type SavedTeam = z.output<typeof teamSchema>;

/** Claude Code's own rules for the usual work of each are added as an agent is made. */
export const BUILT_IN_ROLES = {
  worker: { worktree: true, take_tasks: true },
  reviewer: { worktree: true, take_reviews: true },
} satisfies Record<string, Role>;

const BUILT_IN_TEAMS: Record<string, SavedTeam> = {
  default: { auto_merge: true, require_review: true, agents: { worker: 3, reviewer: 1 } },
};

interface Saved {
  roles: Record<string, Role>;
  teams: Record<string, SavedTeam>;
}

/** One of the user's own takes the place of a built-in one of that name. */
export const rolesIn = ({ roles }: Saved): Record<string, Role> => ({ ...BUILT_IN_ROLES, ...roles });
export const teamsIn = ({ teams }: Saved): Record<string, SavedTeam> => ({ ...BUILT_IN_TEAMS, ...teams });

export const findRole = (saved: Saved, name: string) => findIn(rolesIn(saved), name, 'role');
export const findTeam = (saved: Saved, name: string) => findIn(teamsIn(saved), name, 'team');

function findIn<Entry>(entries: Record<string, Entry>, text: string, kind: string): [name: string, entry: Entry] {
  const all = Object.entries(entries);
  const found = all.find(([name]) => name === text) ?? all.findLast(([name]) => nameKey(name) === nameKey(text));
  if (found) return found;
  throw validationError(
    `There is no ${kind} ${quoted(text)}. The ${kind}s are: ${Object.keys(entries).join(', ')}. Only the user can add one, in config.json.`,
  );
}
