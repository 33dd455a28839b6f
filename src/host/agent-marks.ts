/** Every process that an agent starts inherits this, which is how they are found again. */
export const AGENT_MARK = 'MUSTER_AGENT_ID';

/** In the agent's folder. On a Mac, the commands that it runs hold this file open. */
export const MARK_FILE = 'mark.sh';

/** The agent's id as a number, too large to be a limit that anyone meant. */
export const limitMarkOf = (agentId: string): number => Number.parseInt(`1${agentId.slice(-12)}`, 16);
