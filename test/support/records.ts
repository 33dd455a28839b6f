import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { newAgent, type Agent } from '../../src/core/agent/agent.ts';
import { newRun } from '../../src/core/agent/run.ts';
import { agentNameOf, derivedId } from '../../src/core/names.ts';
import type { Session } from '../../src/core/session.ts';
import { createContext, type Records } from '../../src/engine/context.ts';
import { systemClock } from '../../src/host/system-clock.ts';
import { CLAUDE_RULES } from '../../src/programs/claude/rules.ts';
import { openStore, type Store } from '../../src/store/store.ts';

export const newId = (prefix) => derivedId(prefix, crypto.randomUUID());

/** What is seen of an agent whose program has reported. */
export const live = (fields = {}) => ({
  phase: 'live',
  run: { ...newRun(crypto.randomUUID(), 0), reporter: { instance: 1, seq: 0 }, ...fields },
});

export function sessionRecord(fields: Partial<Session> = {}): Session {
  const id = newId('session');
  return {
    id,
    name: `for ${id}`,
    rootPath: '/project',
    securityLevel: 'MEDIUM',
    createdAt: 0,
    host: null,
    closing: false,
    goal: null,
    budgetUsd: null,
    allowedTools: [],
    disallowedTools: [],
    setupCommand: null,
    checkCommand: null,
    setupInputs: null,
    autoMerge: false,
    requireReview: false,
    remote: null,
    lastTaskNumber: 0,
    tasksByAgents: 0,
    ...fields,
  };
}

const ROLE = {
  name: agentNameOf(1),
  host: null,
  specialization: null,
  options: {},
  workingDirectory: '/project',
  worktree: null,
  takeTasks: false,
  takeReviews: false,
  role: null,
  freshContext: false,
  isSessionOverBudget: false,
  budgetUsd: null,
};

export const agentRecord = (fields: Partial<Agent> = {}): Agent => ({
  ...newAgent({ ...ROLE, id: newId('agent'), sessionId: newId('session') }, 0, 0),
  seen: live(),
  conversation: null,
  ...fields,
});

/** Stores an agent, in a session of its own. */
export function storedAgent(store: Store, fields: Partial<Agent> = {}): Agent {
  const session = sessionRecord();
  const agent = agentRecord({ name: store.names.unused(), sessionId: session.id, ...fields });
  store.transaction(() => {
    store.sessions.save(session);
    store.agents.add(agent);
    store.names.use(agent);
  });
  return agent;
}

/** What a daemon that has just started on this store has. */
export const recordsOn = (store: Store): Records =>
  createContext({
    store,
    clock: systemClock,
    uuid: () => crypto.randomUUID(),
    rules: CLAUDE_RULES,
    log(_, defect) {
      throw defect;
    },
  });

/** A path in a folder that lasts as long as the current test. */
export function scratchPath(name: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'muster-records-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, name);
}

export function scratchStore(path = scratchPath('muster.db')): Store {
  const store = openStore(path);
  onTestFinished(() => store.close());
  return store;
}
