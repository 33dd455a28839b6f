// The cluster's API, through one `kubectl proxy`. That knows every kind of login, and costs the same for any number of pods.
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { WebSocket } from 'ws';
import { isRecord } from '../../core/checked-input.ts';
import { messageOf, operationError } from '../../core/errors.ts';
import { jsonOf } from '../../core/json.ts';
import type { Stream } from '../../host/host.ts';
import { streamOf } from '../../host/local-host.ts';
import type { Machine } from '../../host/machine.ts';
import { said } from './pod-state.ts';

const ANSWER_MS = 15_000;
const IDLE_MS = 30_000;
/** After a refused login a new proxy reads the kubeconfig again, but not for each of many agents' tries. */
const RELOAD_MS = 3000;
/** It ends when its input does, so a killed daemon leaves none behind. */
const TIED_TO_US = 'exec 3<&0; { cat <&3; rm -f "$0"; kill 0; } >/dev/null 2>&1 & exec "$@" </dev/null';

interface Proxy {
  socket: string;
  startedAt: number;
  stream: Stream;
  users: number;
  idle?: NodeJS.Timeout;
}

export class ClusterApi {
  #proxy: Promise<Proxy> | null = null;

  constructor(
    private readonly local: Machine,
    private readonly context: string,
  ) {}

  /** Null if there is no such object. Errors are sentences that start in lower case. */
  async call(method: string, path: string, body?: object): Promise<unknown> {
    const { socket, release, refused } = await this.#use();
    try {
      const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
      const sent = request({
        socketPath: socket,
        method,
        path,
        headers: { 'content-type': type },
        signal: AbortSignal.timeout(ANSWER_MS),
      });
      const [response] = (await once(sent.end(body && JSON.stringify(body)), 'response').catch((error: unknown) => {
        throw operationError(`its API does not answer${said(messageOf(error))}`);
      })) as [IncomingMessage];
      const { statusCode: status = 0 } = response;
      const answer = await text(response);
      if (status < 300) return jsonOf(answer);
      if (status === 404 && method !== 'POST') return null;
      throw refused(status, answer);
    } finally {
      release();
    }
  }

  /** The first byte of each message says which of the command's streams it belongs to. */
  async exec(podPath: string, container: string, command: string[]): Promise<WebSocket> {
    const { WebSocket } = await import('ws');
    const { socket, release, refused } = await this.#use();
    const query = new URLSearchParams({ container, stdin: 'true', stdout: 'true', stderr: 'true' });
    for (const word of command) query.append('command', word);
    const channel = new WebSocket(
      `ws://localhost${podPath}/exec?${query.toString()}`,
      ['v5.channel.k8s.io', 'v4.channel.k8s.io'],
      {
        createConnection: () => connect(socket),
        handshakeTimeout: ANSWER_MS,
        perMessageDeflate: false,
      },
    );
    channel.once('close', release);
    return new Promise((resolve, reject) => {
      channel.on('error', (error) => reject(operationError(`its pod does not answer${said(error.message)}`)));
      channel.once('unexpected-response', (_, response) => {
        const fail = (answer: string) => {
          reject(refused(response.statusCode ?? 0, answer));
          channel.terminate();
        };
        text(response).then(fail, () => fail(''));
      });
      channel.once('open', () => {
        // Its first message may have come with the handshake.
        channel.pause();
        resolve(channel);
      });
    });
  }

  async close(): Promise<void> {
    (await this.#proxy?.catch(() => null))?.stream.close();
  }

  async #use() {
    const current = (this.#proxy ??= this.#start());
    const retire = () => {
      if (this.#proxy === current) this.#proxy = null;
    };
    const proxy = await current.catch((error: unknown) => {
      retire();
      throw error;
    });
    if (proxy.users++ === 0 && !proxy.idle) proxy.stream.ended.then(retire, retire);
    clearTimeout(proxy.idle);
    const release = () => {
      if (--proxy.users > 0) return;
      // A proxy that was replaced lives on for as long as pods are connected through it.
      const end = () => (retire(), proxy.stream.close());
      proxy.idle = setTimeout(end, this.#proxy === current ? IDLE_MS : 0).unref();
    };
    const refused = (status: number, answer: string) => {
      const parsed = jsonOf(answer);
      const message = isRecord(parsed) && typeof parsed.message === 'string' ? parsed.message : answer;
      const isLogin = status === 401 || message.includes('getting credentials');
      if ((isLogin || status >= 500) && Date.now() - proxy.startedAt > RELOAD_MS) retire();
      if (isLogin)
        return operationError(
          `your login for the context ${this.context} has expired or is refused${said(message)} Log in again, as you would for kubectl.`,
        );
      return operationError(status >= 500 ? `its API failed${said(message)}` : `the cluster refused${said(message)}`);
    };
    return { socket: proxy.socket, release, refused };
  }

  async #start(): Promise<Proxy> {
    const { local } = this;
    const kubectl = await local.findProgram('kubectl');
    if (!kubectl)
      throw operationError(
        'kubectl is not installed. Run `brew install kubernetes-cli`, or get it from kubernetes.io.',
      );
    const socket = join(local.stateDir, `k-${crypto.randomUUID().slice(0, 8)}`);
    // Its default refuses exec. The socket is in a folder that only this user can enter.
    const proxy = [
      kubectl,
      `--context=${this.context}`,
      'proxy',
      `--unix-socket=${socket}`,
      '--reject-paths=^$',
      '--append-server-path',
    ];
    const { env } = await local.login();
    const stream = streamOf(['/bin/sh', '-c', TIED_TO_US, socket, ...proxy], env, (_, complaint) =>
      operationError(`kubectl cannot use it${said(complaint)}`),
    );
    stream.ended.catch(() => {}).finally(stream.close);
    const never = () => Promise.reject(operationError('kubectl ended at once.'));
    await Promise.race([once(stream.output, 'data'), stream.ended.then(never)]);
    stream.output.resume();
    return { socket, startedAt: Date.now(), stream, users: 0 };
  }
}
