import { checkInput, isRecord } from '../core/checked-input.ts';
import { MusterError, timeoutError, validationError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { quoted } from '../core/names.ts';
import { failureOf, type Outcome } from '../core/outcome.ts';
import { counted, startOf } from '../core/text.ts';
import { patiently } from '../host/patience.ts';
import type { Call, Caller } from '../team/call.ts';
import type { Team } from '../team/team.ts';
import { OPERATIONS } from './catalog.ts';
import type { Operation } from './operation.ts';
import { systemWarnings } from './system-warnings.ts';

export interface Invocation {
  /** The same for every attempt at one call. */
  callId: string;
  startedAt: number;
  caller: Caller;
  operation: string;
  input: unknown;
  oversized?: boolean;
  signal: AbortSignal;
  progress: Call['progress'];
}

/** Waits end this much before `max_wait_seconds`, which leaves time to build and send the result. */
const RESULT_MARGIN_MS = 400;
const AUDITED_CHARACTERS = 2000;

/** Validates, runs and audits one call, whichever front end it came from. It never throws. */
export async function invoke(team: Team, invocation: Invocation): Promise<Outcome> {
  const { caller, startedAt } = invocation;
  const allowedMs = caller === 'mcp' ? team.settings.lastGood().max_wait_seconds * 1000 : Infinity;
  const marginMs = Math.min(RESULT_MARGIN_MS, allowedMs / 4);
  const work = runAndAudit(team, invocation, startedAt + allowedMs - marginMs);
  const outcome = await patiently(work, { signal: invocation.signal, deadline: startedAt + allowedMs - marginMs / 4 });
  const late = () =>
    timeoutError(
      'This is taking longer than one call may last, and goes on. Do not repeat it; see how it ends with get_session_status.',
    );
  const warnings = systemWarnings(team);
  return {
    ...(outcome ?? failureOf(late(), invocation.input, startedAt)),
    ...(warnings.length > 0 && { system_warnings: warnings }),
  };
}

async function runAndAudit(team: Team, invocation: Invocation, deadline: number): Promise<Outcome> {
  const offered = OPERATIONS.filter(({ forPeople }) => !forPeople || invocation.caller !== 'mcp');
  const operation = offered.find(({ name }) => name === invocation.operation);
  if (!operation) {
    const unknown = `There is no tool ${quoted(invocation.operation)}. The tools are: ${offered.map(({ name }) => name).join(', ')}.`;
    return failureOf(validationError(unknown), invocation.input, invocation.startedAt);
  }
  let call: RecordedCall | undefined;
  let outcome: Outcome;
  let input = invocation.input;
  try {
    call = new RecordedCall(team, invocation, deadline);
    team.settings.current();
    if (invocation.oversized) {
      throw validationError(
        `The arguments are over ${counted(LIMITS.bodyBytes, 'byte')}. Put long text in a file and send the file's path.`,
      );
    }
    const checked = (input = checkInput(operation.input, invocation.input));
    call.audit(auditedArguments(operation, checked));
    const result = await operation.run(team, checked, call);
    outcome = { success: true, ...result, execution_duration_ms: Date.now() - invocation.startedAt };
    invocation.progress(100, 'Done');
  } catch (error) {
    if (!(error instanceof MusterError)) team.log(`${operation.name} failed`, error);
    outcome = failureOf(error, invocation.input, invocation.startedAt);
  }
  if (operation.effect !== 'reads') call?.finish(auditedArguments(operation, input), outcome);
  return outcome;
}

function auditedArguments({ audited = [], input: schema }: Operation, input: unknown): Record<string, unknown> {
  const kept: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(isRecord(input) ? input : {})) {
    if (!Object.hasOwn(schema.shape, key) || value === undefined) continue;
    if (typeof value === 'boolean' || typeof value === 'number') kept[key] = value;
    else if (audited.includes(key)) {
      const json = JSON.stringify(value);
      kept[key] = json.length > AUDITED_CHARACTERS ? startOf(json, AUDITED_CHARACTERS) : value;
    } else if (typeof value === 'string') kept[`${key}_length`] = value.length;
  }
  return kept;
}

class RecordedCall implements Call {
  readonly caller: Caller;
  readonly startedAt: number;
  readonly signal: AbortSignal;
  readonly progress: Call['progress'];
  readonly #metadata: Record<string, unknown>;

  constructor(
    private readonly team: Team,
    private readonly invocation: Invocation,
    readonly deadline: number,
  ) {
    this.caller = invocation.caller;
    this.startedAt = invocation.startedAt;
    this.signal = invocation.signal;
    this.progress = invocation.progress;
    this.#metadata = { caller: invocation.caller };
    // Its client has come back, so housekeeping must not audit it as abandoned.
    const earlier = team.store.calls.get(invocation.callId);
    if (earlier) team.store.calls.save({ ...earlier, time: Date.now() });
  }

  get effect(): string | undefined {
    return this.team.store.calls.get(this.invocation.callId)?.effect;
  }

  audit(metadata: Record<string, unknown>): void {
    Object.assign(this.#metadata, metadata);
  }

  once<Id extends string>(change: () => Id): Id {
    const { store } = this.team;
    const { callId: id, operation } = this.invocation;
    return (
      (this.effect as Id | undefined) ??
      store.transaction(() => {
        const effect = change();
        store.calls.save({ id, time: Date.now(), operation, effect, metadata: this.#metadata, audited: false });
        return effect;
      })
    );
  }

  /** A failure to audit is logged and no more: reporting a change that was made as failed would invite a repeat. */
  finish(given: Record<string, unknown>, outcome: Outcome): void {
    const { store, log } = this.team;
    const { callId, operation } = this.invocation;
    try {
      store.transaction(() => {
        const record = store.calls.get(callId);
        if (record?.audited) return;
        if (record) store.calls.save({ ...record, audited: true });
        const named = [given.agent_name, given.request_id, given.session_id].find((value) => typeof value === 'string');
        store.audit.add({
          operation,
          resource_id: startOf(record?.effect ?? named ?? '', 200) || null,
          success: outcome.success,
          metadata: {
            ...given,
            ...this.#metadata,
            ...(!outcome.success && { error_type: outcome.error_type, error: startOf(outcome.error, 300) }),
            execution_duration_ms: outcome.execution_duration_ms,
          },
        });
      });
    } catch (error) {
      log(`${operation} could not be audited`, error);
    }
  }
}
