import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Container } from '../../core/container.ts';
import { Engine } from '../../core/engine.ts';
import { DavitError, messageOf } from '../../core/errors.ts';
import type { Connection } from '../../core/kube/transport.ts';
import { defaultContainer } from '../../plugins/defaults.ts';
import { InProcessScheduler } from '../../plugins/schedulers/in-process.ts';
import { createApp } from '../app.ts';
import type { AppConfig } from '../config.ts';
import { invokeRun } from '../steps/invocation.ts';

/** How long requests in flight have to be answered at shutdown. */
const GRACE_MS = 10_000;

export interface ServerConfig extends Pick<AppConfig, 'token' | 'namespaces' | 'limits' | 'log'> {
  /** By cluster name. */
  connections: Map<string, Connection>;
  /** Registers a user's strategies and waiters. */
  addPlugins?(container: Container): void;
  host: string;
  port: number;
}

export interface RunningServer {
  /** Resolves when every invocation has saved its run and handed it back. */
  stop(): Promise<void>;
}

export async function startServer({
  connections,
  addPlugins,
  host,
  port,
  ...shared
}: ServerConfig): Promise<RunningServer> {
  const { log, namespaces } = shared;
  const container = defaultContainer({
    async connect(name: string): Promise<Connection> {
      const connection = connections.get(name);
      if (connection) return connection;
      throw new DavitError('unknown-cluster', `this server has no cluster ${name}`);
    },
  });
  addPlugins?.(container);
  const engine = new Engine(container);
  const stopping = new AbortController();
  const config = { ...shared, engine, clusters: [...connections.keys()], handBack: stopping.signal };
  const scheduler = new InProcessScheduler(
    (run, handBack) => invokeRun({ ...config, handBack }, run),
    (run, error) => log('error', messageOf(error), { run }),
  );
  container.register('scheduler', scheduler);

  const server = createServer(getRequestListener(createApp(config).fetch));
  // Closing the server ends only the connections that are idle at that moment.
  server.on('request', (_, response) =>
    response.on('finish', () => stopping.signal.aborted && server.closeIdleConnections()),
  );
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new DavitError('cannot-listen', `cannot listen on ${host}, port ${port}: ${messageOf(error)}`);
  });
  log('info', 'listening', { url: urlOf(server.address() as AddressInfo), namespaces });

  return {
    async stop(): Promise<void> {
      stopping.abort();
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await Promise.all([once(server.close(), 'close'), scheduler.stop()]);
      clearTimeout(deadline);
      log('info', 'stopped');
    },
  };
}

function urlOf({ address, family, port }: AddressInfo): string {
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
