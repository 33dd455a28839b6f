import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { newAgent, type Agent } from '../../src/core/agent/agent.ts';
import { agentNameOf, newId } from '../../src/core/names.ts';
import type { Session } from '../../src/core/session.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { Changes } from '../../src/team/changes.ts';
import { Listeners } from '../../src/team/listeners.ts';
import type { Records } from '../../src/team/team.ts';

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
    setupCommand: null,
    checkCommand: null,
    autoMerge: false,
    lastTaskNumber: 0,
    tasksByAgents: 0,
    ...fields,
  };
}

const ROLE = {
  name: agentNameOf(1),
  host: null,
  specialization: null,
  claudeConfig: {},
  workingDirectory: '/project',
  worktree: null,
  takeTasks: false,
  budgetUsd: null,
};

export const agentRecord = (fields: Partial<Agent> = {}): Agent => ({
  ...newAgent({ ...ROLE, id: newId('agent'), sessionId: newId('session') }, 0, 0),
  status: 'ACTIVE',
  step: null,
  conversation: null,
  ...fields,
});

/** Stores an agent, in a session of its own. */
export function storedAgent(store: Store, fields: Partial<Agent> = {}): Agent {
  const session = sessionRecord();
  const agent = agentRecord({ name: store.agents.unusedName(), sessionId: session.id, ...fields });
  store.transaction(() => {
    store.sessions.save(session);
    store.agents.add(agent);
    store.agents.save(agent);
  });
  return agent;
}

/** What a daemon that has just started on this store has. */
export const recordsOn = (store: Store): Records => ({
  store,
  listeners: new Listeners(),
  changes: new Changes((defect) => {
    throw defect;
  }),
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
