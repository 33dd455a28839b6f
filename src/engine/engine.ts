import type { Connector } from '../ports/site.ts';
import { AgentReconciler } from './agents/reconciler.ts';
import type { Context } from './context.ts';
import { HostLinks } from './host-links.ts';
import { MergeQueue } from './landing/merge-queue.ts';
import { PullFollower } from './landing/pull-follower.ts';
import { MemoryMeter } from './observers/memory.ts';
import { startNotifier } from './observers/notifier.ts';
import { Relay } from './observers/relay.ts';
import { keepTabsLabelled } from './observers/tab-labels.ts';
import { Tabs } from './observers/tabs.ts';
import { SessionCloser } from './session-closer.ts';
import { startHousekeeping, watchForRoom } from './upkeep.ts';
import { Inspector } from './watch/inspector.ts';
import { ProcessWatch } from './watch/process-watch.ts';
import { TerminalSurvey } from './watch/terminal-survey.ts';
import { WorkReconciler } from './work/reconciler.ts';

/** The reconcilers and observers of one daemon. */
export class Engine {
  readonly agents: AgentReconciler;
  readonly work: WorkReconciler;
  readonly merges: MergeQueue;
  readonly pulls: PullFollower;
  readonly inspector: Inspector;
  readonly processes: ProcessWatch;
  readonly terminals: TerminalSurvey;
  readonly links: HostLinks;
  readonly sessions: SessionCloser;
  readonly tabs: Tabs;
  readonly memory: MemoryMeter;
  readonly relay: Relay;

  /** Make it before any program can report, so that what happened while there was no daemon is news. */
  constructor(
    private readonly context: Context,
    { connector, launchesAtOnce }: { connector: Connector; launchesAtOnce: number },
  ) {
    this.agents = new AgentReconciler(context, launchesAtOnce);
    this.work = new WorkReconciler(context);
    this.merges = new MergeQueue(context);
    this.pulls = new PullFollower(context);
    this.inspector = new Inspector(context);
    this.processes = new ProcessWatch(context, this.inspector);
    this.terminals = new TerminalSurvey(context);
    this.links = new HostLinks(context, connector, (host) => this.#catchUp(host));
    this.sessions = new SessionCloser(context, this.links);
    this.tabs = new Tabs(context);
    this.memory = new MemoryMeter(context);
    this.relay = new Relay(context);
    startNotifier(context, this.relay);
    watchForRoom(context, () => this.#useRoom());
  }

  /** Resolves once the records agree with what is running here. Work that the last daemon left goes on after that. */
  async start(): Promise<void> {
    this.processes.start();
    this.inspector.start();
    this.agents.start();
    await this.links.start();
    this.sessions.start();
    this.work.start();
    this.merges.start();
    this.pulls.start();
    this.tabs.start();
    keepTabsLabelled(this.context);
    startHousekeeping(this.context, this.terminals);
  }

  async #catchUp(host: string | null): Promise<void> {
    void this.terminals.survey(host);
    await this.processes.catchUp(host);
    for (const agent of this.context.store.agents.onHost(host)) {
      this.agents.queue.hurry(agent.id);
      this.inspector.queue.hurry(agent.id);
    }
    this.merges.hurry();
  }

  #useRoom(): void {
    const { store, changes } = this.context;
    this.links.recordContact();
    this.merges.hurry();
    for (const { id } of store.sessions.all()) this.sessions.queue.hurry(id);
    for (const { id } of store.agents.all()) {
      for (const { queue } of [this.agents, this.inspector, this.work]) queue.hurry(id);
      changes.announce(id);
    }
  }
}
