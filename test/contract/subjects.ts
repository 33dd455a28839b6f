// Each subject is one site's adapters with what a contract needs around them. The contracts tell no subject from another.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { createThrowawayUser } from '../../src/cli/demo/throwaway-user.ts';
import { localHost } from '../../src/host/local-host.ts';
import { Machine } from '../../src/host/machine.ts';
import { TEAM_TOOLS } from '../../src/operations/team-tools.ts';
import { SshLinks } from '../../src/places/ssh-links.ts';
import { TmuxPlace } from '../../src/places/tmux-place.ts';
import { answerBridge } from '../../src/programs/claude/bridge-routes.ts';
import { bridgeServer } from '../../src/programs/claude/bridge-server.ts';
import { HeadlessClaude } from '../../src/programs/claude/headless/headless-program.ts';
import { ClaudeInstallation } from '../../src/programs/claude/installation.ts';
import { ClaudeInTerminal } from '../../src/programs/claude/terminal-program.ts';
import { statePaths } from '../../src/settings/paths.ts';
import { createProject, read, write } from '../git/project.ts';
import { createRig } from '../sim/rig.ts';
import { Link } from '../sim/world/link.ts';
import { siteOver } from '../sim/world/site.ts';
import { CHECKOUT, CLAUDE, TMUX } from '../support/files.ts';
import { say, startModel } from '../support/model.ts';
import { startSshd } from '../support/sshd.ts';

const IN_REAL_TIME = {
  wait: (promise) => promise,
  pass: (ms) => sleep(ms),
  until: (check) => expect.poll(async () => (await check(), true), { interval: 25 }).toBe(true),
};

/** A simulated host behind a daemon that does nothing but pass its programs' requests to `programLink`. */
export function simulated({ programLink = null, remote = false } = {}) {
  const rig = createRig({ remote });
  const { world, host } = rig;
  const daemon = {
    isAlive: true,
    links: new Map(),
    team: { settings: { current() {} } },
    serveProgram: (_, route, body, signal) =>
      answerBridge(programLink, route, body, signal).catch(() => ({ status: 500, text: '' })),
    kill() {},
  };
  const link = new Link(world, daemon, host);
  daemon.links.set(host.name, link);
  world.daemon = daemon;
  const site = siteOver(link);
  return {
    ...rig,
    ...site,
    until: (check) => rig.until(check),
    landing: site.landing('MEDIUM'),
    longCommand: (agentId) => {
      const runId = world.random.uuid();
      host.trustsProject = false;
      host.launchFiles.set(agentId, { launch: { agentId, runId, workingDirectory: rig.project } });
      return ['claude', runId];
    },
    kill: (pid) => world.claudes.find((claude) => claude.pid === pid).kill(),
    cut: () => link.cut(),
    distrust: () => (host.trustsProject = false),
    pressEscape: (id) => host.running(id).pressEscape(),
    checkCommand: (passed) => {
      host.judge = () => ({ passed, log: passed ? '' : 'broken' });
      return 'check';
    },
    repo: rig.project,
    addRemote() {},
    folderFor: (name) => `/worktrees/${name}`,
    edit: (folder, file, content) => host.repository.write(folder, { file, content }),
    commitOnBase: (file, content) => host.repository.write(null, { file, content }),
    onBase: (file) => host.repository.read(file),
  };
}

async function throwawayUser(modelUrl = 'http://127.0.0.1:9') {
  const user = await createThrowawayUser({ muster: '', claude: CLAUDE, modelUrl, path: [dirname(TMUX)] });
  onTestFinished(() => user.remove());
  return { user, machine: new Machine(localHost, user.state, user.env) };
}

const PROCESSES = {
  ...IN_REAL_TIME,
  longCommand: () => ['/bin/sh', '-c', 'echo started; exec sleep 300'],
  kill: (pid) => process.kill(pid, 'SIGKILL'),
  checkCommand: (passes) => (passes ? 'true' : 'echo broken; exit 1'),
};

export async function thisMachine() {
  const { user, machine } = await throwawayUser();
  return { ...PROCESSES, place: new TmuxPlace(machine), project: user.project };
}

export async function overSsh() {
  const { user, machine } = await throwawayUser();
  const sshd = await startSshd(user);
  const links = new SshLinks({
    local: machine,
    settings: { lastGood: () => ({ hosts: { box: sshd.entry() } }) },
    installationId: 1,
    siteOn: (_, place) => ({ place }),
    servePrograms: async () => {},
  });
  const { site, lost } = await links.connect('box');
  onTestFinished(() => links.forget('box'));
  return { ...PROCESSES, ...site, project: sshd.project, cut: () => (sshd.cut(), lost) };
}

export async function claudeInTerminal({ programLink }) {
  const model = await startModel(() => say('ok'));
  const { user, machine } = await throwawayUser(model.url);
  const server = bridgeServer(programLink, () => {});
  await once(server.listen(statePaths(user.state).bridgeSocket), 'listening');
  onTestFinished(() => {
    model.close();
    server.close().closeAllConnections();
  });
  const bridge = `const TEAM_TOOLS = ${JSON.stringify(TEAM_TOOLS)};\n${readFileSync(join(CHECKOUT, 'dist/bridge.js'), 'utf8')}`;
  return {
    ...IN_REAL_TIME,
    model,
    project: user.project,
    place: new TmuxPlace(machine),
    program: new ClaudeInTerminal(new ClaudeInstallation(machine, () => user.settings), bridge),
    distrust: () => user.setClaudeState({ projects: {} }),
    pressEscape: async (id) => (await machine.tmux()).press(id, 'Escape'),
  };
}

export async function headlessClaude({ programLink }) {
  const model = await startModel(() => say('ok'));
  const { user, machine } = await throwawayUser(model.url);
  onTestFinished(() => model.close());
  const around = { link: programLink, tools: TEAM_TOOLS, log() {} };
  return {
    ...IN_REAL_TIME,
    model,
    project: user.project,
    place: new TmuxPlace(machine),
    program: new HeadlessClaude(new ClaudeInstallation(machine, () => user.settings), () => around),
    distrust: () => user.setClaudeState({ projects: {} }),
  };
}

export function gitRepository() {
  const project = createProject();
  const { repo, top, landing } = project;
  let base = repo;
  return {
    ...IN_REAL_TIME,
    landing,
    addRemote: () => (base = project.addRemote()),
    repo,
    folderFor: (name) => join(top, 'work trees', name),
    edit: (folder, file, content) => write(folder, { [file]: content }),
    commitOnBase: (file, content) => project.commit(base, { [file]: content }),
    onBase: (file) => (project.git(repo, 'ls-files', file) ? read(repo, file) : undefined),
  };
}
