import * as z from 'zod';
import { STEPS } from '../core/plan/plan.ts';
import type { RunView } from '../core/run/view.ts';

const text = z.string();
const errorSchema = z.object({ code: text, object: text.optional(), message: text });

export const runSchema = z
  .object({
    id: text,
    type: z.enum(['deploy', 'rollback', 'uninstall', 'test', 'reconcile']),
    cluster: text,
    namespace: text,
    release: text,
    revision: z.int().nullable(),
    status: z.enum(['queued', 'running', 'succeeded', 'failed', 'cancelled', 'superseded']),
    step: z.enum(STEPS),
    invocations: z.int(),
    startedBy: text,
    startedAt: text,
    finishedAt: text.nullable(),
    waitingFor: z.array(z.object({ object: text, reason: text })),
    groups: z.array(z.object({ name: text, state: z.enum(['not-started', 'started', 'done', 'failed']) })),
    changes: z.array(
      z.object({
        action: z.enum(['create', 'update', 'recreate', 'delete', 'keep']),
        kind: text,
        namespace: text.nullable(),
        name: text,
      }),
    ),
    warnings: z.array(text),
    errors: z.array(errorSchema),
  })
  .meta({ id: 'Run' }) satisfies z.ZodType<RunView>;
