import type { Remote } from './forge/remote.ts';
import type { SessionId } from './names.ts';
import type { SecurityLevel } from './security.ts';

export interface Session {
  id: SessionId;
  name: string;
  /** Null for this machine. */
  host: string | null;
  rootPath: string;
  securityLevel: SecurityLevel;
  goal: string | null;
  budgetUsd: number | null;
  /** The program's own rules, for every agent here. */
  allowedTools: string[];
  disallowedTools: string[];
  setupCommand: string | null;
  checkCommand: string | null;
  /** While none of these changes, the check's checkout is not set up again. */
  setupInputs: string[] | null;
  autoMerge: boolean;
  requireReview: boolean;
  /** Where its pull requests go. Null if work lands on a local branch. */
  remote: Remote | null;
  /** The highest that any task here has had or named. */
  lastTaskNumber: number;
  /** How many tasks agents have added since a caller last changed the board. */
  tasksByAgents: number;
  createdAt: number;
  /** Its agents are being deleted, and it takes no new ones. */
  closing: boolean;
}
