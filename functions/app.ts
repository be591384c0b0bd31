import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { DavitError } from '../core/errors.ts';
import { MAX_BYTES } from '../core/manifest/limits.ts';
import { requireToken } from './auth/token.ts';
import { type AppConfig, checkConfig } from './config.ts';
import { problem } from './problem.ts';
import { releaseRoutes } from './releases.ts';
import { runRoutes } from './runs.ts';

/** The HTTP API. It keeps nothing between requests, so a host may build it anew for each. */
export function createApp(config: AppConfig): Hono {
  checkConfig(config);
  const maxSize = config.maxBodyBytes ?? MAX_BYTES;
  const refuseSize = (): never => {
    throw new DavitError('limit-exceeded', `the request body passes the size limit of ${maxSize} bytes`);
  };
  const app = new Hono();
  app.get('/healthz', (context) => context.json({ status: 'ok' }));
  // Every route below needs the token, and no body is read without it.
  app.use(requireToken(config.token), bodyLimit({ maxSize, onError: refuseSize }));
  app.route('/', releaseRoutes(config));
  app.route('/', runRoutes(config));
  app.notFound((context) => problem(context, unrouted(app, context), config.log));
  app.onError((error, context) => problem(context, error, config.log));
  return app;
}

function unrouted(app: Hono, context: Context): DavitError {
  const { method, path } = context.req;
  const allowed = ['GET', 'PUT', 'POST', 'DELETE'].filter((other) =>
    app.router.match(other, path)[0].some(([[, route]]) => route.method === other),
  );
  if (allowed.length === 0) return new DavitError('route-not-found', `there is no route ${path}`);
  context.header('Allow', allowed.join(', '));
  return new DavitError('wrong-method', `${path} takes ${allowed.join(' or ')}, not ${method}`);
}
