import { Hono } from 'hono';
import { servedRelease } from './auth/scope.ts';
import type { Authenticated } from './auth/token.ts';
import type { AppConfig } from './config.ts';
import { readSubmission } from './submission.ts';

const RELEASE = '/v1/clusters/:cluster/namespaces/:namespace/releases/:name';

export function releaseRoutes(config: AppConfig): Hono<Authenticated> {
  return new Hono<Authenticated>().put(RELEASE, async (context) => {
    const release = servedRelease(config, context.req.param());
    const { driver, ...input } = await readSubmission(context.req);
    const startedBy = context.get('caller');
    const run = await config.engine.submit({ release, goal: { verb: 'deploy' }, ...input, startedBy }, driver);
    config.log('info', 'run submitted', { run: run.id, driver, startedBy });
    return context.json(run, 202, { Location: `/v1/runs/${run.id}` });
  });
}
