import type { Outcome } from '../domain/outcome.ts';

type Fields = Record<string, unknown>;

/** The field of each operation's result that goes on in the next page. A list of messages is not followed. */
const CONTINUED: Record<string, string[]> = {
  get_session_status: ['sessions'],
  wait_for_agents: ['messages', 'agents'],
  read_agent: ['response', 'request_json', 'screen'],
};

/** Results are cut to fit a model. A person wants all of it. */
export async function withAllPages(
  operation: string,
  first: Outcome,
  fetchPage: (offset: number) => Promise<Outcome>,
): Promise<Outcome> {
  const whole: Fields = { ...first };
  const fields = (CONTINUED[operation] ?? []).filter((field) => field in whole);
  while (first.success && fields.length > 0 && typeof whole.next_offset === 'number') {
    const outcome = await fetchPage(whole.next_offset);
    if (!outcome.success) return outcome;
    const page: Fields = { ...outcome };
    for (const field of fields) {
      const [soFar, more] = [whole[field], page[field]];
      whole[field] = Array.isArray(soFar) ? soFar.concat(more) : `${soFar as string}${more as string}`;
    }
    whole.next_offset = page.next_offset;
  }
  return { ...first, ...whole };
}
