import { readFileSync } from 'node:fs';
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import { Agent, request as httpsRequest } from 'node:https';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { finished, pipeline } from 'node:stream/promises';
import { listen } from './loopback.ts';
import { type SandboxState, writeKubeconfig } from './state.ts';

export interface ProxiedRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: string;
  watch: boolean;
  httpVersion: string;
  /** The API server's answer, once it has given one. */
  status?: number;
}

export type Verdict =
  | { action: 'pass' }
  /** The API server sees nothing. The body is JSON, by default a Kubernetes Status. */
  | { action: 'answer'; status: number; headers?: OutgoingHttpHeaders; body?: unknown }
  /** The API server sees nothing, and the stream (on HTTP/1.1, the connection) breaks. */
  | { action: 'reset' }
  /** The request takes effect, then the stream breaks. */
  | { action: 'lose-reply' }
  /** The API server sees nothing, and no answer ever comes. */
  | { action: 'stall' }
  /** Passes that many events. Then it breaks (the default), ends cleanly, reports 410, or goes silent. */
  | { action: 'cut-watch'; afterEvents: number; how?: 'reset' | 'end' | 'expire' | 'stall' };

/** Undefined passes the request. A promise holds it until it settles. */
export type Decide = (request: ProxiedRequest) => Verdict | undefined | Promise<Verdict | undefined>;

export interface FaultProxy {
  server: string;
  kubeconfig: string;
  /** In order of arrival. */
  requests: ProxiedRequest[];
  /** May be replaced at any time. */
  decide: Decide;
  /** Drops every open connection, as a restart of the API server would. */
  disconnect(): void;
  /** Throws the first error that `decide` threw, if any. */
  close(): Promise<void>;
}

const HOP_BY_HOP = /^(:|(host|connection|keep-alive|transfer-encoding|upgrade)$)/;

/** Stands before the real API server, with its certificate, and speaks HTTP/2 and HTTP/1.1. */
export async function startProxy(state: SandboxState, decide: Decide = () => undefined): Promise<FaultProxy> {
  const agent = new Agent({ ca: state.ca, keepAlive: true });
  const mistakes: unknown[] = [];

  const handle = async (request: Http2ServerRequest, response: Http2ServerResponse): Promise<void> => {
    const body = await buffer(request);
    const { pathname, searchParams } = new URL(`${state.server}${request.url}`);
    const seen: ProxiedRequest = {
      method: request.method,
      path: pathname,
      query: searchParams,
      headers: request.headers,
      body: body.toString(),
      watch: ['true', '1'].includes(searchParams.get('watch') ?? ''),
      httpVersion: request.httpVersion,
    };
    proxy.requests.push(seen);

    let verdict: Verdict;
    try {
      verdict = (await proxy.decide(seen)) ?? { action: 'pass' };
    } catch (error) {
      mistakes.push(error);
      throw error;
    }
    if (verdict.action === 'stall') return;
    if (verdict.action === 'reset') return reset(request);
    if (verdict.action === 'answer') {
      response.writeHead(verdict.status, { 'content-type': 'application/json', ...verdict.headers });
      response.end(`${JSON.stringify(verdict.body ?? failure(verdict.status))}\n`);
      return;
    }

    const headers = endToEnd(request.headers);
    // Events can be counted only in plain text.
    if (verdict.action === 'cut-watch') delete headers['accept-encoding'];
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      httpsRequest(`${state.server}${request.url}`, { method: request.method, headers, agent }, resolve)
        .on('error', reject)
        .end(body);
    });
    seen.status = reply.statusCode;
    if (verdict.action === 'lose-reply') {
      if (seen.watch) reply.destroy();
      else await finished(reply.resume());
      return reset(request);
    }

    response.on('close', () => reply.destroy());
    response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers));
    // HTTP/1.1 holds the head back until the first write, and a quiet watch has nothing to write.
    if (seen.watch) response.write('');
    if (verdict.action === 'pass' || !seen.watch || reply.statusCode !== 200) return pipeline(reply, response);

    await passEvents(reply, response, verdict.afterEvents);
    const { how = 'reset' } = verdict;
    if (how === 'reset') reset(request);
    if (how === 'end') response.end();
    if (how === 'expire') response.end(`${JSON.stringify({ type: 'ERROR', object: failure(410, 'Expired') })}\n`);
  };

  const tls = { cert: state.ca, key: readFileSync(state.keyFile), allowHTTP1: true };
  const listener = await listen(
    createSecureServer(tls, (request, response) => handle(request, response).catch(() => reset(request))),
  );
  const server = `https://127.0.0.1:${listener.port}`;
  const proxy: FaultProxy = {
    server,
    kubeconfig: writeKubeconfig(state, { server }),
    requests: [],
    decide,
    disconnect: listener.disconnect,
    close: async () => {
      await listener.close();
      agent.destroy();
      if (mistakes.length > 0) throw mistakes[0];
    },
  };
  return proxy;
}

async function passEvents(reply: IncomingMessage, response: Http2ServerResponse, count: number): Promise<void> {
  let left = count;
  if (left > 0) {
    for await (const line of createInterface({ input: reply })) {
      await new Promise((resolve) => response.write(`${line}\n`, resolve));
      if (--left === 0) break;
    }
  }
  reply.on('error', () => {}).destroy();
}

function reset(request: Http2ServerRequest): void {
  // `close(code)` would first end the body, which a client takes for a complete reply.
  if (request.httpVersionMajor === 2) request.stream.destroy(new Error('reset'));
  else request.socket.destroy();
}

function endToEnd(headers: IncomingHttpHeaders): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

function failure(code: number, reason?: string): object {
  return { kind: 'Status', apiVersion: 'v1', status: 'Failure', message: `the proxy answered ${code}`, reason, code };
}
