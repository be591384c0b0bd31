import { type Clock, systemClock } from '../clock.ts';
import { type Call, type CallOptions, parseReply, send } from './call.ts';
import type { KubeObject, ResourceType, Unstructured } from './object.ts';
import { Resource } from './resource.ts';
import type { KubeResponse, Middleware, Transport } from './transport.ts';

export class KubeClient {
  readonly #transport: Transport;
  readonly clock: Clock;

  constructor(transport: Transport, clock: Clock = systemClock) {
    this.#transport = transport;
    this.clock = clock;
  }

  /** A new client, whose requests pass through this middleware first. */
  wrap(middleware: Middleware): KubeClient {
    return new KubeClient(middleware(this.#transport), this.clock);
  }

  /** The namespace is ignored for a cluster-scoped type. Without one, lists and watches span all namespaces. */
  resource<T extends KubeObject = Unstructured>(type: ResourceType, namespace?: string): Resource<T> {
    return new Resource<T>(this, type, namespace);
  }

  /** GETs any path, which must be encoded already. */
  json<T>(path: string, options: CallOptions & Pick<Call, 'query' | 'accept'> = {}): Promise<T> {
    return this.call<T>({ ...options, method: 'GET', path });
  }

  async call<T>(call: Call): Promise<T> {
    return parseReply<T>(call, await (await this.send(call)).text());
  }

  send(call: Call): Promise<KubeResponse> {
    return send(this.#transport, call);
  }
}
