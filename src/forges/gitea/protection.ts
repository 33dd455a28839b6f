import * as z from 'zod';
import type { Check } from '../checks.ts';
import { REPO, type RepositoryApi } from '../repository-api.ts';

const branchSchema = z.object({
  user_can_merge: z.boolean(),
  required_approvals: z.int(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
});

/** By the part of a protection that any writer can read. Gitea itself applies all of it to a merge. */
export async function meetsProtection(
  api: RepositoryApi,
  base: string,
  checks: readonly Check[],
  approvals: number,
): Promise<boolean> {
  const rules = await api.find(branchSchema, `${REPO}/branches/{base}`, { base });
  if (!rules?.user_can_merge || approvals < rules.required_approvals) return false;
  if (!rules.enable_status_check) return true;
  const required = rules.status_check_contexts?.length ? rules.status_check_contexts : ['*'];
  // A pattern with more than wildcards is left to Gitea, so that a wrong guess here cannot hold a merge up.
  return required
    .filter((pattern) => !/[[{\\]/.test(pattern))
    .every((pattern) => {
      const matcher = matcherOf(pattern);
      const matches = checks.filter(({ name }) => matcher.test(name));
      return matches.length > 0 && matches.every(({ result }) => result === 'passed');
    });
}

/** Unlike in a path, a star here matches a slash too. */
function matcherOf(pattern: string): RegExp {
  const literal = pattern.replaceAll(/[$()+.\]^|}]/g, String.raw`\$&`);
  return new RegExp(`^${literal.replaceAll('?', '.').replaceAll(/\*+/g, '.*')}$`);
}
