import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { oneLine, startOf } from '../../core/text.ts';
import type { MergeOrder } from '../../ports/forge.ts';
import { complaintIn, type Fields } from '../exchange.ts';
import { REPO, type RepositoryApi } from '../repository-api.ts';

export type Method = 'merge' | 'squash' | 'rebase';

const PAUSES_MS = [100, 400, 1000, 1500, 3000, 4000];
const REFUSED = 'GitHub refused to merge it.';

const progressSchema = z.object({
  status: z.string(),
  details: z.object({ message: z.string(), uuid: z.string().optional() }),
});

/** Gives null once it is merged, or else the reason. Only the merge in the background can be told to keep the rules. */
export async function requestMerge(
  api: RepositoryApi,
  number: number,
  order: MergeOrder,
  method: Method,
): Promise<string | null> {
  const fields = {
    number,
    sha: order.head,
    merge_method: method,
    commit_title: order.title,
    commit_message: order.body,
  };
  const reply = await api.send(`PUT ${REPO}/pulls/{number}/merge-async`, {
    ...fields,
    merge_action: 'direct_merge',
    bypass_rules: false,
  });
  if (reply.status === 404) return mergeAtOnce(api, fields);
  if (reply.status === 422) return complaintIn(reply) || REFUSED;
  // A refusal has the same shape, and so has the answer that an earlier request is still under way.
  let progress = progressSchema.safeParse(reply.data).data ?? api.read(progressSchema, reply);
  const { uuid } = progress.details;
  for (const pause of PAUSES_MS) {
    if (progress.status !== 'pending' || !uuid) break;
    await sleep(pause);
    progress = await api.get(progressSchema, `${REPO}/pulls/{number}/merge-async/{uuid}`, { number, uuid });
  }
  if (progress.status === 'merged') return null;
  return progress.status === 'pending'
    ? 'GitHub is still merging it.'
    : startOf(oneLine(progress.details.message), 500) || REFUSED;
}

/** For GitHub Enterprise Server, which has no other way. */
async function mergeAtOnce(api: RepositoryApi, fields: Fields): Promise<string | null> {
  const reply = await api.send(`PUT ${REPO}/pulls/{number}/merge`, fields);
  const isMerged = ![405, 409, 422].includes(reply.status) && api.read(z.object({ merged: z.boolean() }), reply).merged;
  return isMerged ? null : complaintIn(reply) || REFUSED;
}
