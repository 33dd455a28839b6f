import type { FailedCheck, OpenPull } from '../core/forge/sightings.ts';
import { startOf } from '../core/text.ts';

const LONGEST_SUMMARY = 4000;

export interface Check extends FailedCheck {
  result: 'passed' | 'pending' | 'failed';
}

interface Status {
  context: string;
  state: string;
  description: string;
  target_url: string;
}

/** Gitea Actions gives a link without its host, so `page` is the pull request's own. */
export const checkOfStatus = ({ context, state, description, target_url }: Status, page: string): Check => ({
  name: context,
  result:
    state === 'failure' || state === 'error'
      ? 'failed'
      : /^(success|warning|skipped)$/.test(state)
        ? 'passed'
        : 'pending',
  summary: description,
  url: target_url ? (URL.parse(target_url, page)?.href ?? null) : null,
});

export function tally(checks: readonly Check[]): OpenPull['checks'] {
  const those = (wanted: Check['result']) => checks.filter(({ result }) => result === wanted);
  return {
    failed: those('failed')
      .map(({ name, summary, url }) => ({ name, summary: startOf(summary, LONGEST_SUMMARY), url }))
      .toSorted((a, b) => a.name.localeCompare(b.name, 'en')),
    pending: those('pending').length,
    passed: those('passed').length,
  };
}
