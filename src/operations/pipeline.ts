import { checkInput, isRecord } from '../core/checked-input.ts';
import { MusterError, timeoutError, validationError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { quoted } from '../core/names.ts';
import { failureOf, type Outcome } from '../core/outcome.ts';
import { counted, startOf } from '../core/text.ts';
import { Deadline } from '../ports/deadline.ts';
import { briefOutcome } from './brief-results.ts';
import { CallRecord } from './call-record.ts';
import { isOverMcp, type Call, type Caller } from './call.ts';
import { OPERATIONS } from './catalog.ts';
import type { Operation } from './operation.ts';
import { systemWarnings } from './system-warnings.ts';
import type { Team } from './team.ts';

export interface Invocation {
  /** The same for every attempt at one call. */
  callId: string;
  startedAt: number;
  caller: Caller;
  operation: string;
  input: unknown;
  oversized?: boolean;
  isBrief?: boolean | undefined;
  signal: AbortSignal;
  progress: Call['progress'];
}

/** Waits end this much before `max_wait_seconds`, which leaves time to build and send the result. */
const RESULT_MARGIN_MS = 400;
const AUDITED_CHARACTERS = 2000;

/** Validates, runs and audits one call, whichever front end it came from. It never throws. */
export async function invoke(team: Team, invocation: Invocation): Promise<Outcome> {
  const { clock } = team;
  const { caller, startedAt, signal } = invocation;
  const allowedMs = isOverMcp(caller) ? team.settings.lastGood().max_wait_seconds * 1000 : Infinity;
  const marginMs = Math.min(RESULT_MARGIN_MS, allowedMs / 4);
  const work = runAndAudit(team, invocation, new Deadline(clock, { signal, at: startedAt + allowedMs - marginMs }));
  const outcome = await new Deadline(clock, { signal, at: startedAt + allowedMs - marginMs / 4 }).race(work);
  const late = () =>
    timeoutError(
      'This is taking longer than one call may last, and goes on. Do not repeat it; see how it ends with get_session_status.',
    );
  const warnings = systemWarnings(team);
  const whole = {
    ...(outcome ?? failureOf(late(), invocation.input, clock.now() - startedAt)),
    ...(warnings.length > 0 && { system_warnings: warnings }),
  };
  return invocation.isBrief ? briefOutcome(whole) : whole;
}

async function runAndAudit(team: Team, invocation: Invocation, deadline: Deadline): Promise<Outcome> {
  const { callId, caller, startedAt, progress } = invocation;
  const elapsedMs = () => team.clock.now() - startedAt;
  const offered = OPERATIONS.filter(
    ({ forPeople, inChat }) => !forPeople || !isOverMcp(caller) || (inChat && caller === 'chat_view'),
  );
  const operation = offered.find(({ name }) => name === invocation.operation);
  if (!operation) {
    const unknown = `There is no tool ${quoted(invocation.operation)}. The tools are: ${offered.map(({ name }) => name).join(', ')}.`;
    return failureOf(validationError(unknown), invocation.input, elapsedMs());
  }
  const record = new CallRecord(team, callId, operation.name, { caller });
  const call: Call = {
    caller,
    isBrief: invocation.isBrief ?? false,
    startedAt,
    deadline,
    progress,
    audit: (metadata) => void Object.assign(record.metadata, metadata),
    effect: () => record.effect(),
    once: (change) => record.once(change),
  };
  let outcome: Outcome;
  let input = invocation.input;
  try {
    record.renew();
    team.settings.current();
    if (invocation.oversized) {
      throw validationError(
        `The arguments are over ${counted(LIMITS.bodyBytes, 'byte')}. Put long text in a file and send the file's path.`,
      );
    }
    const checked = (input = checkInput(operation.input, invocation.input));
    call.audit(auditedArguments(operation, checked));
    // An id says nothing to a reader once its session is gone.
    if (typeof checked.session_id === 'string')
      call.audit({ in_session: team.store.sessions.find(checked.session_id)?.name });
    const result = await operation.run(team, checked, call);
    outcome = { success: true, ...result, execution_duration_ms: elapsedMs() };
    progress(100, 'Done');
  } catch (error) {
    if (!(error instanceof MusterError)) team.log(`${operation.name} failed`, error);
    outcome = failureOf(error, invocation.input, elapsedMs());
  }
  if (operation.effect !== 'reads') audit(record, auditedArguments(operation, input), outcome);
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

function audit(record: CallRecord, given: Record<string, unknown>, outcome: Outcome): void {
  const named = [given.agent_name, given.request_id, given.session_id].find((value) => typeof value === 'string');
  record.audit((effect) => ({
    resource_id: startOf(effect ?? named ?? '', 200) || null,
    success: outcome.success,
    metadata: {
      ...given,
      ...record.metadata,
      ...(!outcome.success && { error_type: outcome.error_type, error: startOf(outcome.error, 300) }),
      execution_duration_ms: outcome.execution_duration_ms,
    },
  }));
}
