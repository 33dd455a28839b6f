import { existsSync } from 'node:fs';
import { afterAll, afterEach, expect, test } from 'vitest';
import { findKubernetes, HOW_TO_GET_KUBERNETES } from '../../scripts/bootstrap/kubernetes.mjs';
import { localHost } from '../../src/host/local-host.ts';
import { atTerminal } from '../cli/terminal.ts';
import { NODES, podNameOf, SECRET_VALUE, startCluster } from '../support/cluster.ts';
import { bash, createRig, failure, gate, say } from '../support/harness.ts';
import { forwardModel, OWN_CLUSTER, ownCluster } from '../support/own-cluster.ts';
import { addHost, reconfigure, startedOn } from '../support/placing.ts';
import { COMPLETE, runScript, withRepository } from '../support/repository.ts';

const SLOW = { timeout: 240_000 };
const PATIENT = { timeout: 120_000, interval: 250 };

let started;
afterAll(async () => (await started)?.stop());
afterEach(async () => {
  const cluster = await started;
  for (const node of cluster?.nodes ? NODES : []) {
    cluster.nodes.bringBack(node);
    await cluster.cordon(node, false);
  }
});

async function rigWithCluster({ skip }, entry, session) {
  const lack = `Kubernetes is not installed. ${HOW_TO_GET_KUBERNETES}`;
  if (!findKubernetes() && process.env.CI) throw new Error(lack);
  skip(!findKubernetes() && !OWN_CLUSTER, lack);
  skip(Boolean(OWN_CLUSTER && entry), 'It drains and breaks nodes, which only stand-ins are asked to bear.');
  const cluster = await (started ??= OWN_CLUSTER ? ownCluster() : startCluster());
  const space = await cluster.namespace(entry);
  const rig = withRepository(await createRig(space.rigOptions));
  if (OWN_CLUSTER) forwardModel(rig);
  await rig.session(session);
  const nodeOf = async (agent) =>
    (await space.list('pods')).find(({ metadata }) => metadata.name === podNameOf(agent))?.spec.nodeName;
  const warnings = async (name) => (await rig.status(name)).warnings.join(' ');
  const deleteAll = async () => {
    await rig.ok('delete_session', { session_id: 'main', force: true });
    await expect.poll(space.leftovers, PATIENT).toEqual([]);
  };
  return { rig, cluster, space, nodeOf, warnings, deleteAll };
}

test(
  'agents here, on a host and in three pods take dependent tasks to main, past every fault',
  SLOW,
  async (context) => {
    const { rig, cluster, space, nodeOf, warnings } = await rigWithCluster(
      context,
      { cpu: 1 },
      { auto_merge: true, check_command: 'test -f shared.txt' },
    );
    const sshd = await addHost(rig);
    const [north, south] = NODES;
    const taking = { take_tasks: true };
    // One node has room for two.
    await cluster.cordon(south);
    await rig.worker(taking);
    await startedOn(rig, 'box', taking);
    const pods = [await startedOn(rig, 'k8s', taking), await startedOn(rig, 'k8s', { ...taking, headless: true })];
    const waiting = await rig.worker({ ...taking, host: 'k8s' });
    expect(waiting).toMatchObject({ status: 'STARTING', host: 'k8s' });
    await expect.poll(() => warnings('Agent_5'), PATIENT).toMatch(/waiting for room .*Insufficient cpu/);

    const names = ['Agent_1', 'Agent_2', 'Agent_3', 'Agent_4', 'Agent_5'];
    const gates = names.map(() => gate(COMPLETE));
    const work = (index) => runScript(rig, `echo ${index} > part-${index}`);
    // An agent that is told of its task again after a move goes through the same steps.
    const part = (_, index) => ({
      title: `Part ${index}`,
      description: rig.model.cue(work(index), gates[index], say('Done.')),
    });
    const parts = names.map((_, index) => `TASK_${index + 1}`);
    await rig.addTasks(
      ...names.map(part),
      rig.task('Sum', 'cat part-* > sum', { depends_on: parts }),
      rig.task('Copy', 'cp sum copy', { depends_on: ['TASK_6'] }),
    );
    await Promise.all(gates.slice(0, 4).map(({ reached }) => reached));
    await cluster.cordon(south, false);
    await gates[4].reached;
    expect(await Promise.all([...pods, waiting].map(nodeOf))).toEqual([north, north, south]);

    // The other node has room for only one of the two, so the second waits again.
    await cluster.cordon(north);
    for (const pod of pods) await space.evict(podNameOf(pod));
    const evicted = async () =>
      (await Promise.all(['Agent_3', 'Agent_4'].map(warnings))).filter((text) => text.includes('evicted'));
    await expect.poll(evicted, PATIENT).toHaveLength(1);
    expect(await Promise.all(pods.map(nodeOf))).toContain(south);
    sshd.cut();
    cluster.nodes.cutLink(podNameOf(waiting));
    for (const each of gates) each.open();
    await expect.poll(() => rig.status('Agent_2')).toMatchObject({ status: 'UNKNOWN' });
    process.kill(await rig.daemonPid(), 'SIGKILL');
    sshd.restore();
    await cluster.cordon(north, false);

    await expect.poll(rig.statuses, PATIENT).toEqual(Array.from({ length: 7 }, () => 'COMPLETE'));
    expect(rig.read('copy')).toBe('0\n1\n2\n3\n4\n');
    const landed = rig.git(rig.project, 'log', '--first-parent', '--format=%s', 'main').match(/TASK_\d/g);
    expect(landed.toSorted((a, b) => a.localeCompare(b))).toEqual([...parts, 'TASK_6', 'TASK_7']);
    for (const { agent_name, conversation_id } of pods)
      expect(await rig.status(agent_name)).toMatchObject({ conversation_id });
    await expect.poll(async () => (await rig.call('wait_for_agents')).timed_out, PATIENT).toBe(false);
    await rig.ok('delete_session', { session_id: 'main' });
    await expect.poll(space.leftovers, PATIENT).toEqual([]);
    expect(rig.git(rig.project, 'branch', '--format=%(refname:short)')).toBe('main');
  },
);

test(
  'a pod has its Secret and a tab, outlasts a stop and an eviction, and gives its work back when deleted',
  SLOW,
  async (context) => {
    const { rig, space } = await rigWithCluster(context);
    const agent = await rig.worker({ host: 'k8s' });
    await expect.poll(rig.status, PATIENT).toMatchObject({ status: 'ACTIVE', requests: [] });
    const [{ spec }] = await space.list('pods');
    expect(spec.volumes.map(({ name }) => name).toSorted()).toEqual(['home', 'secrets']);
    expect(spec.containers).toMatchObject([{ resources: { limits: { memory: '4Gi' }, requests: { cpu: '100m' } } }]);
    await rig.ask('Agent_1', `APPLE ${rig.model.cue(bash('printenv FROM_SECRET | wc -c > length'))}`);
    expect(await localHost.run(['grep', '-rlsF', '-D', 'skip', SECRET_VALUE, rig.state])).toMatchObject({ stdout: '' });
    await atTerminal(rig, ['attach', 'Agent_1']).sees('APPLE');

    const freed = () => expect.poll(() => space.list('pods'), PATIENT).toEqual([]);
    await rig.control('stop');
    await freed();
    expect(await rig.status()).toMatchObject({ status: 'STOPPED', warnings: [] });
    const remembers = async () => {
      const sent = await rig.send('Agent_1', 'and now?');
      await expect.poll(async () => (await rig.settled(sent))[0].state, PATIENT).toBe('answered');
      expect(rig.model.calls.at(-1).history).toContain('APPLE');
    };
    await remembers();
    await space.evict(podNameOf(agent));
    await expect
      .poll(rig.status, PATIENT)
      .toMatchObject({ status: 'ACTIVE', warnings: [expect.stringContaining('Its pod was')] });
    await remembers();

    await rig.control('stop');
    await freed();
    expect(await rig.call('delete_agent', { agent_name: 'Agent_1' })).toMatchObject(
      failure('OperationError', /uncommitted/),
    );
    const { kept_branch } = await rig.ok('delete_agent', { agent_name: 'Agent_1', force: true });
    expect(rig.git(rig.project, 'show', `${kept_branch}:length`)).toBe(String(SECRET_VALUE.length + 1));
    await expect.poll(space.leftovers, PATIENT).toEqual([]);
    expect(await space.list('secrets')).toHaveLength(1);
  },
);

test('an expired login, a bad image, a lack of memory and a lost node are each named', SLOW, async (context) => {
  const { rig, cluster, space, nodeOf, warnings, deleteAll } = await rigWithCluster(context, {
    image: 'example.test/none',
  });
  const doctor = async () => (await rig.cli(['doctor'])).stdout;
  expect(await doctor()).toMatch(/k8s: access.*\n.*k8s: workload.*dry run/);
  await rig.ok('create_session', { root_path: rig.project, session_name: 'high', security_level: 'HIGH' });
  expect(await rig.call('create_agent', { session_id: 'high', host: 'k8s' })).toMatchObject(
    failure('SecurityError', /sandbox/),
  );
  space.logIn('expired');
  expect(await doctor()).toMatch(/login .* has expired/);
  const agent = await rig.worker({ host: 'k8s', headless: true });
  expect(agent.warnings.join()).toMatch(/login .* has expired/);
  space.logIn();
  await expect.poll(warnings, PATIENT).toMatch(/image cannot be pulled .*not found/);
  await rig.worker({ host: 'k8s' });
  await rig.ok('delete_agent', { agent_name: 'Agent_2' });
  reconfigure(rig, { clusters: { k8s: { ...space.entry, image: 'example.test/agent' } } });
  const sent = await rig.send('Agent_1', 'APPLE');
  await expect.poll(async () => (await rig.settled(sent))[0].state, PATIENT).toBe('answered');

  await cluster.nodes.runOutOfMemory(podNameOf(agent));
  await expect.poll(warnings, PATIENT).toMatch(/ran out of memory/);
  await expect.poll(rig.status, PATIENT).toMatchObject({ status: 'ACTIVE' });

  const [node, { process_id, working_directory }] = [await nodeOf(agent), await rig.status()];
  cluster.nodes.lose(node);
  await expect
    .poll(rig.status, PATIENT)
    .toMatchObject({ status: 'UNKNOWN', error: expect.stringContaining(`its node, ${node}, does not answer`) });
  const queued = await rig.send('Agent_1', 'and now?');
  expect([await nodeOf(agent), existsSync(`/proc/${process_id}`)]).toEqual([node, true]);
  await cluster.nodes.switchOff(node);
  await expect.poll(async () => (await rig.settled(queued))[0].state, PATIENT).toBe('answered');
  expect(rig.model.calls.at(-1).history).toContain('APPLE');
  expect(await rig.status()).toMatchObject({ working_directory, warnings: [expect.stringContaining('was lost')] });
  // Its link is still up, so what it has there can be removed.
  reconfigure(rig, { clusters: {} });
  await deleteAll();
});
