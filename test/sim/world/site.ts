import { reportsFrom } from '../../../src/programs/claude/reports.ts';
import { UNSENT_SCHEMA } from '../../../src/programs/claude/wire-schemas.ts';
import { parseTaskFiles } from '../../../src/task-files/parse.ts';
import { TRUST_DIALOG } from './claude.ts';
import { GRACE_MS } from './host.ts';
import { landingOver } from './landing.ts';

/** The ports of one simulated host. Each call crosses the link. */
export const siteOver = (link) => ({
  place: placeOver(link),
  program: programOver(link),
  alternatives: { headless: { ...programOver(link), isInteractive: false } },
  landing: () => landingOver(link),
  taskLists: taskListsOver(link),
});

const attachCommand = (id) => ['attach', id];

function placeOver(link) {
  const { host, world } = link;
  const sightings = () =>
    [...host.terminals].map(([id, { pid, exit }]) => [
      id,
      { pid, exit, drawn: true, attached: world.desktop.shows(id) },
    ]);
  return {
    home: '/home',
    stateDir: '/home/.muster',
    where: host.name ? ` on host ${host.name}` : '',
    start: (id, [, runId]) => link.run(() => ({ pid: host.start(id, runId).pid, attachCommand: attachCommand(id) })),
    observe: () => link.run(() => new Map(sightings())),
    async stop(id) {
      const outcome = await link.run(() => host.stop(id));
      if (host.strays.has(id)) {
        await world.time.sleep(GRACE_MS);
        await link.run(() => host.strays.delete(id));
      }
      return outcome;
    },
    type: (id, keys) => link.run(() => void (host.typed ??= []).push({ id, keys })),
    closeTerminal: (id) => link.run(() => host.closeTerminal(id)),
    removeFiles: (id) => link.run(() => void host.launchFiles.delete(id)),
    survey: () =>
      link.run(() => ({
        terminals: new Map(sightings().map(([id, seen]) => [id, { ...seen, attachCommand: attachCommand(id) }])),
        warning: null,
      })),
    label: (id, title) => link.run(() => void host.labels.set(id, title)),
    viewers: (id) => link.run(() => (world.desktop.shows(id) ? ['tty'] : [])),
    sendToViewers: () => link.run(() => {}),
    async runCheck(order) {
      if (order.checkout?.setupCommand)
        await link.run(() => host.setups.push(order.folder)).then(order.checkout.afterSetup);
      return link.run(() => host.check(order));
    },
    endChecks: (owner) => link.run(() => host.checks.get(owner)?.()),
    realFolder: (path) => link.run(() => (host.folders.has(path) ? path : null)),
    resolveLinks: (path) => path,
    freePort: (taken) => link.run(() => Array.from({ length: 100 }, (_, n) => 21_000 + n).find((n) => !taken.has(n))),
    measureMemory: () => link.run(() => () => 200),
  };
}

function programOver(link) {
  const { host, world } = link;
  const withClaude = (id, effect) => link.run(() => effect(host.running(id)));
  const asRequest = (subject, more = {}) => ({
    subject: { kind: 'dialog', ...subject },
    summary: subject.text,
    ...more,
  });
  return {
    isInteractive: true,
    async connect() {},
    silenceAdvice: "Muster's mod did not load.",
    warmUp() {},
    environment: () => link.run(() => ({})),
    canResume: (path) => link.run(() => host.transcripts.has(path)),
    findConversation: (_, id) => link.run(() => [...host.transcripts.keys()].find((path) => path.includes(id)) ?? null),
    async prepare(launch) {
      link.daemon.team.settings.current();
      await link.run(() => host.launchFiles.set(launch.agentId, { ...host.launchFiles.get(launch.agentId), launch }));
      if (world.launchError) throw world.launchError;
      return { command: ['claude', launch.runId], warnings: [] };
    },
    unsentReports: (agent) =>
      link.run(() => {
        const text = host.launchFiles.get(agent.id)?.unsent;
        if (!text) return null;
        const { runId, instance, events } = UNSENT_SCHEMA.parse(JSON.parse(text));
        return { runId, instance, reports: reportsFrom(events, agent) };
      }),
    explainExit: (id) => link.run(() => ({ output: host.terminals.get(id)?.output ?? '', cause: null })),
    tidyFolder: () => link.run(() => {}),
    screen: (id) => link.run(() => host.terminals.get(id)?.output ?? null),
    readStartup: (id) =>
      withClaude(id, (claude) =>
        claude?.asksForTrust
          ? {
              kind: 'dialog',
              text: TRUST_DIALOG.text,
              hasOptions: true,
              request: asRequest(TRUST_DIALOG),
              warning: null,
            }
          : { kind: 'prompt' },
      ),
    whySilent: () => link.run(() => null),
    readDialog: (id) =>
      withClaude(id, (claude) => {
        const { text = 'Waiting for the person.', options = [] } = claude?.dialog ?? {};
        return { isLimitMenu: false, requestFor: () => asRequest({ text, options }, { onScreen: {} }) };
      }),
    closeLimitMenu: (id) => withClaude(id, (claude) => claude?.closeDialog()),
    enterAnswer: (_, { agentId, subject }, { label }) =>
      withClaude(agentId, (claude) => claude?.choose(subject.text, label) ?? false),
    hasLeftConversation: (id) => withClaude(id, (claude) => claude?.isInAgentView ?? false),
  };
}

function taskListsOver(link) {
  const { files } = link.host;
  const under = (path) => [...files].filter(([name]) => name === path || name.startsWith(`${path}/`));
  return {
    locate: async (path) => path,
    has: (path) => link.run(() => files.has(path)),
    read: (path) =>
      link.run(() => parseTaskFiles(under(path).map(([name, text]) => ({ path: name, bytes: Buffer.from(text) })))),
    write: () => Promise.reject(new Error('A simulated host exports no tasks')),
  };
}
