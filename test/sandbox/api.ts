import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

// biome-ignore lint/suspicious/noExplicitAny: tests reach into objects of every kind
export type Loose = any;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** JSON calls by URL path. Shares nothing with Davit's client, so that it can check that client's work. */
export class Api {
  readonly #agent: Agent;

  constructor(readonly target: { server: string; ca: string; token: string }) {
    // The server closes a connection that is idle for 90 s, and a request sent just then is lost. So this closes first.
    this.#agent = new Agent({ ca: target.ca, keepAlive: true, maxSockets: 16, timeout: 30_000 });
  }

  get(path: string): Promise<Loose> {
    return this.send('GET', path);
  }

  /** Like `get`, but undefined when there is no such object. */
  find(path: string): Promise<Loose> {
    return this.get(path).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }

  async list(path: string): Promise<Loose[]> {
    return (await this.get(path)).items;
  }

  create(path: string, object: unknown): Promise<Loose> {
    return this.send('POST', path, object);
  }

  /** A JSON patch when given an array, else a merge patch. */
  patch(path: string, patch: unknown): Promise<Loose> {
    return this.send('PATCH', path, patch, `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`);
  }

  apply(path: string, object: unknown, manager: string): Promise<Loose> {
    const query = new URLSearchParams({ fieldManager: manager, force: 'true' });
    return this.send('PATCH', `${path}?${query}`, object, 'application/apply-patch+yaml');
  }

  delete(path: string, options?: unknown): Promise<Loose> {
    return this.send('DELETE', path, options);
  }

  async send(method: string, path: string, body?: unknown, type?: string): Promise<Loose> {
    const response = await this.#open(method, path, body, type);
    const reply = await text(response);
    return response.headers['content-type']?.includes('json') ? JSON.parse(reply) : reply;
  }

  /** Starts with an ADDED event for each object that exists. */
  async *watch(path: string): AsyncGenerator<{ type: string; object: Loose }> {
    const response = await this.#open('GET', `${path}?watch=true&resourceVersion=0`);
    try {
      for await (const line of createInterface({ input: response })) yield JSON.parse(line);
    } finally {
      response.destroy();
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  async #open(method: string, path: string, body?: unknown, type = 'application/json'): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.target.token}`,
      'user-agent': 'sandbox',
      'content-type': type,
      'content-length': Buffer.byteLength(payload),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(`${this.target.server}${path}`, { method, headers, agent: this.#agent }, resolve)
        .on('error', reject)
        .end(payload);
    });
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new ApiError(status, `${method} ${path}: ${status} ${await text(response)}`);
    return response;
  }
}
