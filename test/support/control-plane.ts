// The real etcd, API server, controller manager and scheduler, on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, realpathSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { findKubernetes } from '../../scripts/bootstrap/kubernetes.mjs';
import { localHost } from '../../src/host/local-host.ts';
import { poll } from '../../src/host/poll.ts';
import { writeFile } from './files.ts';
import { unusedPort } from './ports.ts';

export async function startControlPlane() {
  const root = realpathSync(mkdtempSync('/tmp/muster-k8s-'));
  const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(root, name));
  const subject = ['-subj', '/CN=loopback', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const make = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', certificate, ...subject];
  execFileSync('openssl', make, { stdio: 'ignore' });
  const tokens = { admin: randomUUID(), muster: randomUUID() };
  const users = writeFile(join(root, 'users'), `${tokens.admin},admin,1,system:masters\n${tokens.muster},muster,2\n`);
  const [client, peer, port] = [await unusedPort(), await unusedPort(), await unusedPort()];
  const url = `https://127.0.0.1:${port}`;
  const kubeconfig = (token) =>
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test/loopback',
      clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': certificate } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test/loopback', context: { cluster: 'test', user: 'test' } }],
    });
  const adminConfig = writeFile(join(root, 'admin'), kubeconfig(tokens.admin));

  const children = [];
  const killAll = () => children.forEach((child) => child.kill('SIGKILL'));
  process.once('exit', killAll);
  const start = (name, flags) => {
    const log = openSync(join(root, `${name}.log`), 'w');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${String(value)}`);
    children.push(
      spawn(join(findKubernetes(), name), args, { cwd: root, env: { HOME: root }, stdio: ['ignore', log, log] }),
    );
  };
  const agent = new Agent({ ca: readFileSync(certificate), keepAlive: true });
  async function api(method, path, body) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const json = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${tokens.admin}`,
      'content-type': type,
      'content-length': Buffer.byteLength(json),
    };
    const sent = request(url + path, { method, headers, agent }).end(json);
    const [response] = await once(sent, 'response');
    const answer = await text(response);
    if (response.statusCode < 300) return answer.startsWith('{') ? JSON.parse(answer) : answer;
    throw Object.assign(new Error(`${method} ${path}: ${answer}`), { status: response.statusCode });
  }

  const etcd = `http://127.0.0.1:${client}`;
  start('etcd', {
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': `http://127.0.0.1:${peer}`,
  });
  start('kube-apiserver', {
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'tls-cert-file': certificate,
    'tls-private-key-file': key,
    'token-auth-file': users,
    'authorization-mode': 'RBAC',
    'service-account-issuer': url,
    'service-account-key-file': certificate,
    'service-account-signing-key-file': key,
    'service-cluster-ip-range': '10.0.0.0/24',
    'endpoint-reconciler-type': 'none',
    'kubelet-preferred-address-types': 'InternalIP',
    // An exec then reaches the stand-in node as a WebSocket.
    'feature-gates': 'TranslateStreamCloseWebsocketRequests=false',
  });
  const stop = async () => {
    process.off('exit', killAll);
    const ends = children.filter((child) => child.exitCode === null).map((child) => once(child, 'exit'));
    killAll();
    agent.destroy();
    await Promise.all(ends);
    await localHost.remove(root);
  };
  if (!(await poll(() => api('GET', '/readyz').catch(() => null), 100_000))) {
    const log = readFileSync(join(root, 'kube-apiserver.log'), 'utf8').slice(-2000);
    await stop();
    throw new Error(`The API server did not start:\n${log}`);
  }
  const common = { kubeconfig: adminConfig, 'secure-port': 0, 'leader-elect': false };
  start('kube-controller-manager', {
    ...common,
    'node-monitor-period': '1s',
    'node-monitor-grace-period': '15s',
    'flex-volume-plugin-dir': join(root, 'plugins'),
  });
  start('kube-scheduler', common);
  return { root, api, key, certificate, kubeconfig, tokens, stop };
}
