import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { Engine } from '../core/engine.ts';
import { DavitError, messageOf } from '../core/errors.ts';
import { createApp as createRoutes } from '../functions/app.ts';
import type { Log } from '../functions/log.ts';
import { problem } from '../functions/problem.ts';
import { validated } from '../functions/schemas.ts';
import { invokeRun } from '../functions/steps/invocation.ts';
import { InProcessScheduler } from '../plugins/schedulers/in-process.ts';
import type { Davit } from './davit.ts';
import { sessionOf } from './facade.ts';
import { callback, limitsShape, optionsOf, type Shape, texts } from './schemas.ts';
import { CLUSTER } from './session.ts';

export interface AppOptions {
  /** The bearer token that callers must send. */
  token: string;
  /** Names, or patterns such as `tenant-*`. The default is Davit's own namespace. */
  namespaces?: string[];
  /** What one invocation may use. */
  limits?: { seconds?: number; requests?: number };
  /** By default, errors go to `console.error` and nothing else is logged. */
  log?: Log;
}

const schema = optionsOf({
  token: z.string(),
  namespaces: texts,
  limits: z.strictObject(limitsShape).optional(),
  log: callback<Log>(),
} satisfies Shape<AppOptions>);

const CLOSED = new DavitError('closed', 'this server is shutting down', { transient: true });

const logErrors: Log = (level, message, fields) => level === 'error' && console.error('davit:', message, fields);

/** The HTTP API, for `host.route(PREFIX, app)`. It advances runs in this process until `davit` is closed. */
export function createApp(davit: Davit, options: AppOptions): Hono {
  const session = sessionOf(davit);
  const given = validated(schema, options, 'options');
  const { token, namespaces = [session.namespace], limits = {}, log = logErrors } = given;
  const container = session.container();
  const closing = new AbortController();
  const engine = new Engine(container);
  const config = { engine, token, namespaces, clusters: [CLUSTER], limits, log, handBack: closing.signal };
  const routes = createRoutes(config);
  const scheduler = new InProcessScheduler(
    (run) => invokeRun(config, run),
    (run, error) => log('error', messageOf(error), { run }),
  );
  container.register('scheduler', scheduler);
  session.onClose(() => {
    closing.abort();
    return scheduler.stop();
  });

  const app = new Hono();
  for (const path of ['/healthz', '/v1/*']) {
    app.all(path, (context) =>
      closing.signal.aborted ? problem(context, CLOSED, log) : session.track(() => forward(context, path, routes)),
    );
  }
  return app;
}

/**
 * Hono's `route` drops an app's answer to unknown paths, and spreads its middleware over the host's own routes under
 * the prefix. So the routes stay an app of their own, and never see the prefix.
 */
async function forward(context: Context, path: string, routes: Hono): Promise<Response> {
  // The functions of `hono/route` work only on a context made by their own copy of Hono.
  const depth = context.req.routePath.split('/').length - path.split('/').length + 1;
  const url = new URL(context.req.url);
  const segments = url.pathname.split('/');
  url.pathname = `/${segments.slice(depth).join('/')}`;
  const response = await routes.fetch(new Request(url, context.req.raw));
  const location = response.headers.get('Location');
  if (location?.startsWith('/')) response.headers.set('Location', segments.slice(0, depth).join('/') + location);
  return response;
}
