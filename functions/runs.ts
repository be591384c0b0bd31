import { Hono } from 'hono';
import { STEPS } from '../core/plan/plan.ts';
import { servedRun } from './auth/scope.ts';
import type { AppConfig } from './config.ts';
import { stepHandler } from './steps/handler.ts';

export function runRoutes(config: AppConfig): Hono {
  const routes = new Hono();
  routes.get('/v1/runs/:id', async (context) => {
    return context.json(await config.engine.run(servedRun(config, context.req.param('id'))));
  });
  for (const step of STEPS) routes.post(`/v1/runs/:id/steps/${step}`, stepHandler(config, step));
  return routes;
}
