import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { operationError } from '../core/errors.ts';
import type { AgentId } from '../core/names.ts';
import { AGENT_MARK, limitMarkOf, MARK_FILE } from '../host/agent-marks.ts';
import { findMarkedByDescriptor } from '../host/descriptor-mark.ts';
import { realFolder } from '../host/files.ts';
import type { Machine } from '../host/machine.ts';
import { poll } from '../host/poll.ts';
import { freePort } from '../host/ports.ts';
import { endProcesses, findMarked, findMarkedByLimit, listProcesses, treeOf } from '../host/processes.ts';
import type { CheckOrder, CheckResult, Place, Sighting, Survey } from '../ports/place.ts';
import { agentFolder } from '../settings/paths.ts';
import { endChecks, runCheck } from './checks.ts';

const PROGRAM_GRACE_MS = 3000;
const CHILD_GRACE_MS = 1000;
const AGENT_ID = /^agent_[\da-f]{12}$/;

/** Agents in Muster's own tmux server, on this machine or on one that is reached by ssh. */
export class TmuxPlace implements Place {
  readonly home: string;
  readonly stateDir: string;
  readonly where: string;
  readonly freePort = freePort;

  /** `checkLink` is for a place whose programs report over a link that can break unnoticed. */
  constructor(
    private readonly machine: Machine,
    private readonly checkLink?: () => Promise<void>,
    readonly loss?: string,
  ) {
    this.home = machine.home;
    this.stateDir = machine.stateDir;
    this.where = machine.where;
  }

  async start(id: AgentId, command: string[], options: { reuse: boolean }) {
    const tmux = await this.machine.tmux();
    const pid = await tmux.start(id, command, options);
    return { pid, attachCommand: this.machine.host.interactive(tmux.attachCommand(id)) };
  }

  async observe(): Promise<Map<string, Sighting>> {
    await this.checkLink?.();
    return (await this.machine.tmux()).panes();
  }

  async type(id: AgentId, keys: string): Promise<void> {
    await (await this.machine.tmux()).type(id, keys);
  }

  async stop(id: AgentId): Promise<{ wasForced: boolean }> {
    const { host } = this.machine;
    const pane = (await (await this.machine.tmux()).panes()).get(id);
    const program = pane && !pane.exit ? [pane.pid] : [];
    // Taken first: once the program is gone, a child that dropped the mark can no longer be traced.
    const family = program.length > 0 ? treeOf(await listProcesses(host), program, process.pid) : [];
    const outcome = await endProcesses(host, program, PROGRAM_GRACE_MS);
    let roots = family.map(({ pid }) => pid);
    // A child may start another while it is being ended, so look until there is none.
    const isClear = await poll(async () => {
      const marked = await Promise.all([
        findMarked(host, AGENT_MARK, id),
        findMarkedByLimit(host, limitMarkOf(id)),
        findMarkedByDescriptor(host, join(agentFolder(this.stateDir, id), MARK_FILE)),
      ]);
      roots.push(...marked.flat());
      const left = roots.length > 0 ? treeOf(await listProcesses(host), roots, process.pid) : [];
      roots = [];
      await endProcesses(
        host,
        left.map(({ pid }) => pid),
        CHILD_GRACE_MS,
      );
      return left.length === 0;
    }, PROGRAM_GRACE_MS * 2);
    if (outcome === 'survived' || !isClear)
      throw operationError('Some of its processes would not end, even when killed');
    return { wasForced: outcome === 'forced' };
  }

  async closeTerminal(id: AgentId): Promise<void> {
    await (await this.machine.tmux()).kill(id);
  }

  removeFiles(id: AgentId): Promise<void> {
    return this.machine.host.remove(agentFolder(this.stateDir, id));
  }

  async survey(): Promise<Survey> {
    const tmux = await this.machine.tmux();
    const panes = await tmux.panes();
    // This decides which program `attachCommand` names, if tmux has been upgraded.
    const warning = panes.size > 0 ? await tmux.keepClient() : null;
    const terminals = [...panes]
      .filter(([id]) => AGENT_ID.test(id))
      .map(
        ([id, pane]) =>
          [id, { ...pane, attachCommand: this.machine.host.interactive(tmux.attachCommand(id)) }] as const,
      );
    return { terminals: new Map(terminals), warning };
  }

  async label(id: AgentId, title: string): Promise<void> {
    await (await this.machine.tmux()).label(id, title);
  }

  async viewers(id: AgentId): Promise<string[]> {
    return (await this.machine.tmux()).attachedTtys(id);
  }

  async sendToViewers(id: AgentId, bytes: string): Promise<void> {
    await (await this.machine.tmux()).sendToClients(id, bytes);
  }

  runCheck(order: CheckOrder): Promise<CheckResult> {
    return runCheck(this.machine, order);
  }

  endChecks(id: AgentId): Promise<void> {
    return endChecks(this.machine, id);
  }

  realFolder(path: string): Promise<string | null> {
    return realFolder(this.machine.host, path);
  }

  resolveLinks(path: string): string | null {
    try {
      return this.machine.name === null ? realpathSync.native(path) : path;
    } catch {
      return null;
    }
  }

  async measureMemory(): Promise<(pid: number) => number | null> {
    const processes = await listProcesses(this.machine.host);
    const known = new Map<number, number>();
    return (pid) => {
      const kilobytes = known.get(pid) ?? treeOf(processes, [pid]).reduce((sum, { residentKb }) => sum + residentKb, 0);
      known.set(pid, kilobytes);
      return Math.round(kilobytes / 1024) || null;
    };
  }
}
