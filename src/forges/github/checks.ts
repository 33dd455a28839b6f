import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { oneLine, startOf } from '../../core/text.ts';
import { checkOfStatus, type Check } from '../checks.ts';
import { text, type Pull } from '../dialect.ts';
import { REPO, type RepositoryApi } from '../repository-api.ts';

/** A broken build can fail a whole matrix of runs, and the annotations of each cost a request. */
const ANNOTATED_RUNS = 5;
const MOST_ANNOTATIONS_READ = 300;
const ANNOTATIONS_SHOWN = 5;
const LONGEST_ANNOTATION = 400;
const LONGEST_OUTPUT = 1800;

const statuses = z
  .object({
    statuses: z.array(z.object({ context: z.string(), state: z.string(), description: text, target_url: text })),
  })
  .transform((page) => page.statuses);

const runSchema = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: text,
  html_url: text,
  details_url: text,
  app: z.object({ id: z.number() }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z.object({ title: text, summary: text, annotations_count: z.int() }),
});
type Run = z.output<typeof runSchema>;
const checkRuns = z.object({ check_runs: z.array(runSchema) }).transform((page) => page.check_runs);

const workflowRuns = z
  .object({
    workflow_runs: z.array(
      z.object({ check_suite_id: z.number().optional(), workflow_id: z.number(), event: z.string() }),
    ),
  })
  .transform((page) => page.workflow_runs);

const annotations = z.array(z.object({ path: z.string(), start_line: z.int(), annotation_level: text, message: text }));

/** The statuses and the check runs of a commit, which GitHub keeps apart. */
export class GitHubChecks {
  readonly #annotations = new LRUCache<string, string[]>({ max: 200 });

  constructor(private readonly api: RepositoryApi) {}

  async on({ head, html_url }: Pull): Promise<Check[]> {
    const commit = { ref: head.sha };
    const posted = await this.api.list(statuses, `${REPO}/commits/{ref}/status`, commit);
    const runs = await this.api.list(checkRuns, `${REPO}/commits/{ref}/check-runs`, { ...commit, filter: 'latest' });
    const checks = posted.map((status) => checkOfStatus(status, html_url));
    let failures = 0;
    for (const run of await this.#latest(runs, head.sha)) {
      const result = resultOf(run);
      const notes = result === 'failed' && (failures += 1) <= ANNOTATED_RUNS ? await this.#notesOn(run) : [];
      checks.push({
        name: run.name,
        result,
        summary: summaryOf(run, notes),
        url: run.html_url || run.details_url || null,
      });
    }
    return checks;
  }

  /**
   * A workflow that is triggered again gets a new suite, and the filter leaves the old suite's runs in. But two
   * workflows may also each have a job of the same name, so only their workflows can tell whether one replaces another.
   */
  async #latest(runs: Run[], sha: string): Promise<Run[]> {
    const jobOf = ({ app, name }: Run) => `${app?.id} ${name}`;
    const hasNamesakes = new Set(runs.map(jobOf)).size < runs.length;
    const workflows = hasNamesakes
      ? await this.api.findList(workflowRuns, `${REPO}/actions/runs`, { head_sha: sha }, [403, 404])
      : [];
    const sources = new Map(workflows?.map((run) => [run.check_suite_id, `${run.workflow_id} ${run.event}`]));
    const keyOf = (run: Run) => JSON.stringify([jobOf(run), sources.get(run.check_suite?.id) ?? run.check_suite?.id]);
    return [...new Map(runs.toSorted((a, b) => a.id - b.id).map((run) => [keyOf(run), run])).values()];
  }

  async #notesOn({ id, output }: Run): Promise<string[]> {
    if (output.annotations_count === 0) return [];
    const key = `${id} ${output.annotations_count}`;
    const known = this.#annotations.get(key);
    if (known) return known;
    const failuresIn = (found: z.output<typeof annotations>) =>
      found.filter(({ annotation_level }) => annotation_level === 'failure');
    const path = `${REPO}/check-runs/{id}/annotations` as const;
    const all = await this.api.list(
      annotations,
      path,
      { id },
      (found) => failuresIn(found).length >= ANNOTATIONS_SHOWN || found.length >= MOST_ANNOTATIONS_READ,
    );
    const notes = [...new Set([...failuresIn(all), ...all])]
      .slice(0, ANNOTATIONS_SHOWN)
      .map((note) => startOf(oneLine(`${note.path}:${note.start_line}: ${note.message}`), LONGEST_ANNOTATION));
    this.#annotations.set(key, notes);
    return notes;
  }
}

function resultOf({ status, conclusion }: Run): Check['result'] {
  // A run that wants an action waits for a person, and no change to the code would help it.
  if (status !== 'completed' || conclusion === 'action_required') return 'pending';
  return /^(success|neutral|skipped)$/.test(conclusion) ? 'passed' : 'failed';
}

function summaryOf({ conclusion, output }: Run, notes: readonly string[]): string {
  const ending = conclusion === 'failure' ? '' : `It ended as ${conclusion}.`;
  const report = startOf([output.title, output.summary].filter(Boolean).join('\n'), LONGEST_OUTPUT);
  return [ending, report, ...notes].filter(Boolean).join('\n');
}
