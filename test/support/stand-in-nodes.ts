// What kubelets and a volume provisioner would do, with ordinary processes and folders in place of containers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import { localHost } from '../../src/host/local-host.ts';
import { endTrees, findMarked } from '../../src/host/processes.ts';
import { CLAUDE, TMUX, writeFile } from './files.ts';

/** The only one that can be pulled. Its programs are this machine's. */
export const IMAGE = 'example.test/agent';
const PATH = [dirname(CLAUDE), dirname(TMUX), '/usr/bin', '/bin'].join(':');
const CAPACITY = { cpu: '2', memory: '64Gi', pods: '50' };

const now = () => new Date().toISOString();
const pathOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;

export async function startNodes({ root, api, key, certificate }, names) {
  /** By the pod's uid. */
  const containers = new Map();
  const volumes = new Map();
  const lost = new Set();
  const failures = [];
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });

  const server = createServer({ key: readFileSync(key), cert: readFileSync(certificate) });
  new WebSocketServer({ server, handleProtocols: () => 'v5.channel.k8s.io' }).on('connection', (socket, { url }) => {
    const { pathname, searchParams } = new URL(url, 'https://node');
    const container = containerOf(pathname.split('/')[3]);
    if (!container || lost.has(container.node)) return socket.terminate();
    const [program, ...args] = searchParams.getAll('command');
    const child = spawn(program, args, { env: container.env, cwd: container.env.HOME });
    container.sockets.add(socket);
    child.stdin.on('error', () => {});
    socket.on('message', (message) => child.stdin.write(message.subarray(1)));
    socket.on('error', () => {}).on('close', () => child.stdin.end());
    for (const channel of [1, 2])
      child.stdio[channel].on('data', (bytes) => socket.send(Buffer.concat([Buffer.of(channel), bytes])));
    return child.on('close', () => socket.close(1000));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const containerOf = (podName) => [...containers.values()].find(({ name }) => name === podName);
  const cut = ({ sockets }) => sockets.forEach((socket) => socket.terminate());
  /** A container's processes are those with its home folder. */
  async function kill(container) {
    cut(container);
    for (let left; (left = await findMarked(localHost, 'HOME', container.env.HOME)).length > 0;)
      await endTrees(localHost, left, 0);
  }

  async function announce(name) {
    const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: now() }];
    const status = {
      capacity: CAPACITY,
      allocatable: CAPACITY,
      conditions,
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: server.address().port } },
    };
    await api('PATCH', `/api/v1/nodes/${name}/status`, { status });
  }

  async function provide(claim) {
    const { namespace, name, uid } = claim.metadata;
    if (volumes.has(uid) || claim.metadata.deletionTimestamp) return;
    const path = join(root, `v${volumes.size}`);
    mkdirSync(path);
    volumes.set(uid, path);
    const { accessModes, resources } = claim.spec;
    const spec = { accessModes, capacity: resources.requests, hostPath: { path }, claimRef: { namespace, name, uid } };
    await api('POST', '/api/v1/persistentvolumes', { metadata: { name: `volume-${uid}` }, spec });
  }

  async function folderOf({ metadata: { namespace, uid } }, volume) {
    const base = `/api/v1/namespaces/${namespace}`;
    if (!volume.secret)
      return volumes.get(
        (await api('GET', `${base}/persistentvolumeclaims/${volume.persistentVolumeClaim.claimName}`)).metadata.uid,
      );
    const { data } = await api('GET', `${base}/secrets/${volume.secret.secretName}`);
    for (const [name, value] of Object.entries(data)) writeFile(join(root, uid, name), Buffer.from(value, 'base64'));
    return join(root, uid);
  }

  const setStatus = (pod, phase, state, lastState) => {
    const [{ name, image }] = pod.spec.containers;
    const ready = phase === 'Running';
    const conditions = [
      { type: 'PodScheduled', status: 'True' },
      { type: 'Ready', status: ready ? 'True' : 'False' },
    ];
    const containerStatuses = [{ name, image, imageID: '', ready, restartCount: lastState ? 1 : 0, state, lastState }];
    return api('PATCH', `${pathOf(pod)}/status`, { status: { phase, conditions, containerStatuses } });
  };

  async function tend(pod) {
    const { metadata, spec, status } = pod;
    if (!spec.nodeName || lost.has(spec.nodeName)) return;
    if (metadata.deletionTimestamp) {
      if (containers.has(metadata.uid)) await kill(containers.get(metadata.uid));
      containers.delete(metadata.uid);
      // A real pod takes a moment to go, in which its state can be seen.
      if (Date.parse(metadata.deletionTimestamp) - metadata.deletionGracePeriodSeconds * 1000 + 2000 < Date.now())
        await api('DELETE', pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } });
      return;
    }
    const [{ image, env, volumeMounts }] = spec.containers;
    if (status.containerStatuses) return;
    if (image !== IMAGE) {
      await setStatus(pod, 'Pending', { waiting: { reason: 'ErrImagePull', message: `${image}: not found` } });
      return;
    }
    const mounts = new Map();
    for (const { name, mountPath } of volumeMounts)
      mounts.set(
        mountPath,
        await folderOf(
          pod,
          spec.volumes.find((volume) => volume.name === name),
        ),
      );
    const variables = Object.fromEntries(env.map(({ name, value }) => [name, mounts.get(value) ?? value]));
    containers.set(metadata.uid, {
      name: metadata.name,
      node: spec.nodeName,
      pod,
      env: { ...variables, PATH },
      sockets: new Set(),
    });
    await setStatus(pod, 'Running', { running: { startedAt: now() } });
  }

  for (const name of names) await api('POST', '/api/v1/nodes', { metadata: { name } });
  let isOver = false;
  const repeat = async (pauseMs, work) => {
    for (; !isOver; await sleep(pauseMs))
      // An object may go, or change, between the list and the step.
      await work().catch((error) => [404, 409].includes(error.status) || failures.push(error));
  };
  const loops = [
    repeat(2000, () => Promise.all(names.filter((name) => !lost.has(name)).map(announce))),
    repeat(200, async () => {
      for (const claim of (await api('GET', '/api/v1/persistentvolumeclaims')).items) await provide(claim);
      for (const pod of (await api('GET', '/api/v1/pods')).items) await tend(pod);
    }),
  ];

  return {
    failures,
    cutLink: (podName) => cut(containerOf(podName)),
    async runOutOfMemory(podName) {
      const container = containerOf(podName);
      await setStatus(
        container.pod,
        'Running',
        { running: { startedAt: now() } },
        { terminated: { reason: 'OOMKilled', exitCode: 137 } },
      );
      await kill(container);
    },
    /** It stops answering, and its processes go on. */
    lose(node) {
      lost.add(node);
      for (const container of containers.values()) if (container.node === node) cut(container);
    },
    /** As an operator does with a node that is known to be off. */
    async switchOff(node) {
      for (const [uid, container] of containers) {
        if (container.node !== node) continue;
        await kill(container);
        containers.delete(uid);
        await api('DELETE', `${pathOf(container.pod)}?gracePeriodSeconds=0`);
      }
    },
    bringBack: (node) => lost.delete(node),
    async stop() {
      isOver = true;
      await Promise.all(loops);
      await Promise.all([...containers.values()].map(kill));
      server.close().closeAllConnections();
    },
  };
}
