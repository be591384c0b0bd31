import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { Api, ApiError, type Loose } from './api.ts';
import { type Listener, listen } from './loopback.ts';
import { annotation, logOf, type Outcome, outcomeOf, statusOf, warningOf } from './pod.ts';
import type { SandboxState } from './state.ts';

const NODE = 'sandbox';

/** Plays the parts that need containers or a cloud: scheduler, kubelet, volume provisioner and load balancer. */
export class Kubelet {
  readonly #api: Api;
  /** By pod uid: the work queued for the pod, and the outcome that it is heading for. */
  readonly #pods = new Map<string, { queue: Promise<void>; outcome?: Outcome | 'unknown'; timer?: NodeJS.Timeout }>();
  #logs: Listener | undefined;
  #stopped = false;

  constructor(
    readonly state: SandboxState,
    token: string,
  ) {
    this.#api = new Api({ ...state, token });
  }

  async start(): Promise<void> {
    this.#logs = await this.#serveLogs();
    await this.#registerNode(this.#logs.port);
    void this.#follow('pods', (pod, gone) => this.#onPod(pod, gone));
    void this.#follow('persistentvolumeclaims', (claim, gone) => {
      if (gone || claim.status.phase === 'Bound') return;
      const { accessModes, resources } = claim.spec;
      const status = { phase: 'Bound', accessModes, capacity: resources.requests };
      void this.#attempt(() => this.#setStatus('persistentvolumeclaims', claim, status));
    });
    void this.#follow('services', (service, gone) => {
      if (gone || service.spec.type !== 'LoadBalancer' || service.status.loadBalancer?.ingress) return;
      const status = { loadBalancer: { ingress: [{ ip: '127.0.0.1' }] } };
      void this.#attempt(() => this.#setStatus('services', service, status));
    });
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const { timer } of this.#pods.values()) clearTimeout(timer);
    this.#api.close();
    await this.#logs?.close();
  }

  #serveLogs(): Promise<Listener> {
    const tls = { cert: this.state.ca, key: readFileSync(this.state.keyFile) };
    const server = createServer(tls, async (request, response) => {
      const url = new URL(request.url ?? '', 'https://127.0.0.1');
      const [, , namespace, name, container = ''] = url.pathname.split('/');
      const { status, body } = await this.#api.get(pathOf('pods', { metadata: { namespace, name } })).then(
        (pod) => logOf(pod, container, url.searchParams),
        (error) => ({ status: error.status ?? 500, body: error.message }),
      );
      response.writeHead(status, { 'content-type': 'text/plain' }).end(body);
    });
    return listen(server);
  }

  async #registerNode(port: number): Promise<void> {
    await this.#api.create('/api/v1/nodes', {
      metadata: { name: NODE, labels: { 'kubernetes.io/os': 'linux', 'kubernetes.io/hostname': NODE } },
      status: {
        addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
        daemonEndpoints: { kubeletEndpoint: { Port: port } },
        conditions: [{ type: 'Ready', status: 'True' }],
      },
    });
    // Admission taints a new node as not ready, which would keep DaemonSets off it.
    await this.#api.patch(`/api/v1/nodes/${NODE}`, { spec: { taints: null } });
  }

  async #follow(resource: string, handle: (object: Loose, gone: boolean) => void): Promise<void> {
    while (!this.#stopped) {
      await this.#attempt(async () => {
        for await (const { type, object } of this.#api.watch(`/api/v1/${resource}`)) {
          if (type !== 'ERROR') handle(object, type === 'DELETED');
        }
      });
      await sleep(100);
    }
  }

  #onPod(pod: Loose, gone: boolean): void {
    const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    const entry = this.#pods.get(uid) ?? { queue: Promise.resolve() };
    const enqueue = (work: () => Promise<unknown>): void => {
      entry.queue = entry.queue.then(() => this.#attempt(work));
    };
    const ended = pod.status.phase === 'Succeeded' || pod.status.phase === 'Failed';
    if (gone || deletionTimestamp || ended) {
      clearTimeout(entry.timer);
      this.#pods.delete(uid);
      if (!gone && deletionGracePeriodSeconds > 0) enqueue(() => this.#remove(pod, ended));
      return;
    }

    const outcome = outcomeOf(pod) ?? 'unknown';
    if (outcome === entry.outcome) return;
    if (!entry.outcome && !pod.spec.nodeName) {
      const binding = { metadata: { name: pod.metadata.name, uid }, target: { kind: 'Node', name: NODE } };
      enqueue(() => this.#api.create(`${pathOf('pods', pod)}/binding`, binding));
    }
    entry.outcome = outcome;
    this.#pods.set(uid, entry);
    clearTimeout(entry.timer);
    if (outcome === 'unknown') {
      console.error(`sandbox: ${pathOf('pods', pod)} asks for an unknown outcome: ${annotation(pod, 'outcome')}`);
      return;
    }

    const delay = Number(annotation(pod, 'delay-ms') ?? 0);
    enqueue(() => this.#report(pod, delay > 0 ? 'hold' : outcome));
    if (delay > 0) entry.timer = setTimeout(() => enqueue(() => this.#report(pod, outcome)), delay);
  }

  async #report(pod: Loose, outcome: Outcome): Promise<void> {
    const now = new Date().toISOString();
    const { name, namespace, uid } = pod.metadata;
    const warning = warningOf(pod, outcome);
    // The event goes first, so that whoever sees the status also finds the event.
    if (warning) {
      await this.#api.create(`/api/v1/namespaces/${namespace}/events`, {
        metadata: { generateName: `${name}.` },
        involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid },
        type: 'Warning',
        source: { component: 'kubelet', host: NODE },
        count: 1,
        firstTimestamp: now,
        lastTimestamp: now,
        ...warning,
      });
    }
    await this.#setStatus('pods', pod, statusOf(pod, outcome, now));
  }

  async #remove(pod: Loose, ended: boolean): Promise<void> {
    // The Job controller may keep its finalizer on a pod until the pod has a final phase.
    if (!ended && pod.metadata.finalizers) {
      await this.#setStatus('pods', pod, statusOf(pod, 'fail', new Date().toISOString()));
    }
    await this.#api.delete(pathOf('pods', pod), { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } });
  }

  #setStatus(resource: string, object: Loose, status: Loose): Promise<unknown> {
    return this.#api.patch(`${pathOf(resource, object)}/status`, { metadata: { uid: object.metadata.uid }, status });
  }

  /** Repeats work that meets a server or network error. An object that has gone or been replaced needs none. */
  async #attempt(work: () => Promise<unknown>): Promise<void> {
    for (; !this.#stopped; await sleep(200)) {
      try {
        await work();
        return;
      } catch (error) {
        if (!(error instanceof ApiError) || error.status >= 500 || error.status === 429) continue;
        const overtaken = [404, 409].includes(error.status) || /metadata\.uid|NamespaceTerminating/.test(error.message);
        if (!overtaken) console.error(`sandbox: ${error.message}`);
        return;
      }
    }
  }
}

function pathOf(resource: string, { metadata }: Loose): string {
  return `/api/v1/namespaces/${metadata.namespace}/${resource}/${metadata.name}`;
}
