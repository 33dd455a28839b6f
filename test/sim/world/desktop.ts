/** The user's screen. A tab closes with the terminal that it shows. */
export class Desktop {
  /** From a tab's id to its agent's. */
  tabs = new Map();
  notices = [];
  /** What `notify_command` was given, and what it does first. */
  relayed = [];
  beforeRelay = async () => {};
  #opened = 0;

  constructor(world) {
    this.world = world;
  }

  shows(agentId) {
    return [...this.tabs.values()].includes(agentId);
  }

  closeTabsOf(agentId) {
    for (const [id, shown] of this.tabs) if (shown === agentId) this.tabs.delete(id);
  }

  portOver(link) {
    const open = (terminal, { agent }) => {
      const id = `tab-${++this.#opened}`;
      if (this.world.hosts.get(agent.host).terminals.has(agent.id)) this.tabs.set(id, agent.id);
      return { terminal, id };
    };
    return {
      chooseTerminal: async () => (this.world.settings.tabs === 'none' ? null : 'iterm2'),
      openTab: (terminal, order) => link.run(() => open(terminal, order)),
      isOpen: (tab) => link.run(() => this.tabs.has(tab.id)),
      focus: () => link.run(() => {}),
      paint: () => link.run(() => {}),
      closeTab: (_, tab) => link.run(() => void this.tabs.delete(tab?.id)),
      notify: (notice) => link.run(() => this.notices.push(notice)),
      runNotifyCommand: async (_, notice) => {
        await this.beforeRelay();
        await link.run(() => this.relayed.push(notice));
      },
      notificationProblem: () => null,
    };
  }
}
