import type { Step } from '../../core/plan/plan.ts';
import type { RunView } from '../../core/run/view.ts';
import type { AppConfig } from '../config.ts';

export interface StepResult {
  run: RunView;
  /** Null once the run has finished. */
  againInMs: number | null;
}

/** One invocation within the host's budget, for a caller or a scheduler. Without a step, it starts at the one due. */
export async function invokeRun(
  { engine, limits, handBack, log }: Pick<AppConfig, 'engine' | 'limits' | 'handBack' | 'log'>,
  id: string,
  step?: Step,
): Promise<StepResult> {
  const { run, againInMs = null } = await engine.invoke(id, { step, limits, handBack });
  log('info', 'run invoked', { run: id, status: run.status, step: run.step, againInMs });
  return { run, againInMs };
}
