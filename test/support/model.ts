import { startScriptedModel } from '../../src/cli/demo/scripted-model.ts';

export const say = (text) => ({ say: text });
export const use = (tool, input) => ({ use: [{ tool, input }] });
export const bash = (command, more = {}) => use('Bash', { command, ...more });

export const offline = { drop: true };
export const overloaded = { status: 529, errorType: 'overloaded_error', message: 'Overloaded' };
/** The request is taken and never answered. */
export const hang = () => new Promise(() => {});

/** A subscription's limit, with no paid usage beyond it. `window` may also be `seven_day`. */
export function usageLimit(resetsAtMs, window = 'five_hour') {
  const prefix = 'anthropic-ratelimit-unified';
  const short = { five_hour: '5h', seven_day: '7d' }[window];
  const reset = String(Math.ceil(resetsAtMs / 1000));
  const headers = {
    [`${prefix}-status`]: 'rejected',
    [`${prefix}-reset`]: reset,
    [`${prefix}-${short}-reset`]: reset,
    [`${prefix}-${short}-utilization`]: '1',
    [`${prefix}-representative-claim`]: window,
    [`${prefix}-overage-status`]: 'rejected',
    [`${prefix}-overage-disabled-reason`]: 'org_level_disabled',
  };
  return { status: 429, errorType: 'rate_limit_error', message: 'Usage limit reached', headers };
}

/** A step that holds the model's answer back until the test opens it. `reached` resolves when Claude Code asks. */
export function gate(reply = say('ok')) {
  let open, arrive;
  const opened = new Promise((resolve) => (open = resolve));
  const reached = new Promise((resolve) => (arrive = resolve));
  const step = async () => {
    arrive();
    await opened;
    return reply;
  };
  return Object.assign(step, { open: () => open(), reached });
}

/**
 * The scripted model as tests use it. `cue(...steps)` gives a word to put in a prompt; the turn's requests
 * then get those steps in order. A step is a reply or a function of the call. Anything else is answered "ok".
 */
export function modelScript(fallback) {
  const scripts = [];
  const calls = [];
  const errands = [];
  let outage = null;
  const play = (step, call) => (typeof step === 'function' ? step(call) : step);
  const answerErrand = (call) => errands.push(call) && play(outage ?? say('ok'), call);
  const answerTurn = (call) => {
    calls.push(call);
    return play(outage ?? scripts[Number(/\[cue (\d+)\]/.exec(call.prompt)?.[1])]?.[call.step] ?? fallback, call);
  };
  const turns = () => calls.filter(({ step }) => step === 0);
  return {
    answerTurn,
    answerErrand,
    calls,
    /** The requests that are no part of a turn. */
    errands,
    /** Gives this step to every request, until called with null. */
    failAll: (error) => (outage = error),
    cue: (...steps) => `[cue ${scripts.push(steps) - 1}]`,
    /** The first request of each turn. */
    turns,
    prompts: () => turns().map(({ prompt }) => prompt),
    toolResults: () => calls.flatMap(({ toolResults }) => toolResults).join('\n'),
  };
}

export async function startModel(fallback) {
  const script = modelScript(fallback);
  return { ...script, ...(await startScriptedModel(script.answerTurn, script.answerErrand)) };
}
