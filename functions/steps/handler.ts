import type { Env, Handler } from 'hono';
import type { Step } from '../../core/plan/plan.ts';
import { servedRun } from '../auth/scope.ts';
import type { AppConfig } from '../config.ts';
import { invokeRun } from './invocation.ts';

/** A step's handler. What a step does is in the run's plan, so the handlers differ only in when they are due. */
export function stepHandler(config: AppConfig, step: Step): Handler<Env, '/:id'> {
  return async (context) => context.json(await invokeRun(config, servedRun(config, context.req.param('id')), step));
}
