import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import type { Agent } from '../core/agent/agent.ts';
import { isStarting } from '../core/agent/status.ts';
import { forAtMost } from '../host/patience.ts';
import type { Records } from './team.ts';

const LAUNCHES_PER_CORE = 2;
/** After this a launch is taken to be waiting for something other than a core, such as its setup_command. */
const PLACE_MS = 3000;

const isLaunchDue = ({ step, wanted, status }: Agent): boolean =>
  step ? step.type === 'launch' && step.notBefore <= Date.now() : wanted && status === 'STOPPED';

/** A crowd that starts all at once is ready only at the end, and later than one that starts a few at a time. */
export class LaunchPace {
  readonly #places = pLimit(availableParallelism() * LAUNCHES_PER_CORE);

  constructor(private readonly records: Records) {}

  /** Resolves when the agent's next step may begin. Only launches on this machine wait. */
  admit(agent: Agent): Promise<void> {
    if (agent.host !== null || !isLaunchDue(agent)) return Promise.resolve();
    const { store, changes } = this.records;
    const isThrough = () => {
      const now = store.agents.get(agent.id);
      return !now || store.requests.countOpen(now.id) > 0 || !(isStarting(now.status) || isLaunchDue(now));
    };
    return new Promise((admitted, fail) => {
      this.#places(() => {
        admitted();
        return changes.until([agent.id], isThrough, forAtMost(PLACE_MS));
      }).catch(fail);
    });
  }
}
