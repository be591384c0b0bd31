import type { MiddlewareHandler } from 'hono';
import { timingSafeEqual } from 'hono/utils/buffer';
import { DavitError } from '../../core/errors.ts';

/** What a route knows of a request that has been let in. */
export interface Authenticated {
  Variables: { caller: string };
}

export function requireToken(token: string): MiddlewareHandler<Authenticated> {
  return async (context, next) => {
    const [, given = ''] = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '') ?? [];
    if (!(await timingSafeEqual(token, given))) {
      context.header('WWW-Authenticate', 'Bearer realm="davit"');
      throw new DavitError('unauthenticated', "send the server's token in the header Authorization: Bearer TOKEN");
    }
    context.set('caller', 'token');
    await next();
  };
}
